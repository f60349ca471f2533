//! Protobuf: the methods of gRPC services. Who serves and who calls them is for code to show.

use std::sync::LazyLock;

use regex::Regex;

use super::comments;
use crate::facts::{Effect, Expr, Facts, Unit, Verb};
use crate::graph::Basis;
use crate::problem::Result;
use crate::read::syntax::decode::Lines;
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::{fixed_regex, path};

pub const READER: Reader = Reader {
    name: "Protobuf",
    family: Family::Contract,
    wants: |path| path::extension(path) == "proto",
    is_marked: |_, start| start.contains("service"),
    read,
};

fn read(file: &SourceFile, _: &dyn Neighbours) -> Result<Option<Facts>> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        let declaration = r"\bservice\s+(?<service>\w+)\s*\{|\brpc\s+(?<method>\w+)\s*\(";
        let route = r#"\b(?<verb>get|post|put|patch|delete)\)?\s*[:=]\s*"(?<path>/[^"\s]*)""#;
        fixed_regex(&format!(r#""[^"\n]*"|{declaration}|{route}"#))
    });
    let text = comments::without_slashed(&file.text);
    // Health checks and reflection are gRPC's own, and every server has them.
    if text.contains("package grpc.health.") || text.contains("package grpc.reflection.") {
        return Ok(None);
    }
    let mut facts = Facts::new(Basis::Contract);
    let mut lines = Lines::new(&text, &file.place);
    let mut service = None;
    let mut last_method = None;
    for found in DECLARATION.captures_iter(&text) {
        service = found.name("service").or(service);
        if let Some((service, method)) = service.zip(found.name("method")) {
            let mut act = Effect::new(Unit::Owner, Verb::DefinesRpc, Expr::text(service.as_str()));
            act.detail = Some(Expr::text(method.as_str()));
            facts.add(act, &lines.at_offset(method.start()));
            last_method = Some(format!("{}/{}", service.as_str(), method.as_str()));
        }
        // An option `google.api.http` of the method before it.
        if let Some((method, path)) = last_method.as_ref().zip(found.name("path")) {
            let mut act = Effect::new(Unit::Owner, Verb::MapsRpc, Expr::text(method));
            act.detail = Some(Expr::text(&format!("{} {}", &found["verb"], path.as_str())));
            facts.add(act, &lines.at_offset(path.start()));
        }
    }
    Ok((!facts.is_empty()).then_some(facts))
}
