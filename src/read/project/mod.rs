//! What a repository says of its own folders: project files, Dockerfiles, READMEs and CODEOWNERS.
//!
//! These files are edited all day, and none of them may stop a build. A reader here gives what it
//! can make out, and never an error.

pub mod cargo;
pub mod codeowners;
pub mod composer;
pub mod dockerfile;
pub mod dotnet;
mod frameworks;
pub mod gemfile;
pub mod go;
pub mod gradle;
mod jvm;
mod lenient;
mod manifest;
pub mod maven;
pub mod nest;
pub mod npm;
pub mod procfile;
mod purpose;
pub mod python;
pub mod readme;
pub mod skaffold;
pub mod tsconfig;
