//! Infrastructure as code. Each format works its files out into a [`stack::Stack`] of resources,
//! and [`describe`] turns any stack into facts, by the tables of [`catalog`].

mod catalog;
mod cdk;
pub mod cloudformation;
mod code;
mod describe;
mod implicit;
mod permissions;
mod program;
mod routes;
pub mod serverless;
mod stack;
mod template;
pub mod terraform;
mod value;
mod wiring;
