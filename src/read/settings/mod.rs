//! The files that configure a program: an application, a proxy or a tool for telemetry.
//!
//! All facts are about whoever owns the file. A broken one is left unread, and stops no build.

pub mod apache;
pub mod caddy;
mod directive;
pub mod dotenv;
pub mod dotnet;
pub mod envoy;
pub mod haproxy;
mod keys;
pub mod kong;
pub mod logstash;
pub mod nginx;
pub mod plain;
mod profile;
pub mod rabbitmq;
pub mod route;
mod speaker;
pub mod spring;
pub mod telemetry;
pub mod traefik;

#[cfg(test)]
mod tests;
