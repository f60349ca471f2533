//! The notations that several formats share.

pub mod command;
pub mod decode;
pub mod env;
pub mod flat;
pub mod garbled;
pub mod json;
pub mod json_parts;
pub mod yaml;
pub mod yaml_parser;
