//! CloudFormation and SAM templates, and those that the AWS CDK synthesises.

use super::cdk;
use super::template::Expansion;
use crate::facts::{Facts, Platform, Realm};
use crate::problem::Result;
use crate::read::syntax::yaml::Yaml;
use crate::read::{Family, Neighbours, Reader, SourceFile, is_yaml_or_json};
use crate::text::path;

pub const READER: Reader = Reader {
    name: "CloudFormation",
    family: Family::Cloud,
    wants,
    is_marked,
    read,
};

const CDK_PROJECT: &str = "cdk.json";

fn wants(path: &str) -> bool {
    is_yaml_or_json(path) || path::extension(path) == "template"
}

fn is_marked(path: &str, start: &str) -> bool {
    if path::name(path) == CDK_PROJECT {
        return start.contains("\"app\"");
    }
    let has_resources = start
        .split(['\n', '\r'])
        .any(|line| line.starts_with("Resources:"))
        || start.trim_start().starts_with('{') && start.contains("\"Resources\"");
    has_resources && start.contains("AWS::")
}

fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    if file.name() == CDK_PROJECT {
        return cdk::read(file, neighbours).map(Some);
    }
    let Some(document) = file.documents()?.first().filter(|first| is_template(first)) else {
        return Ok(None);
    };
    let mut expansion = Expansion::new(neighbours);
    expansion.add_top(document, &file.place)?;
    let realm = Realm {
        section: file.name().into(),
        ..Realm::new(Platform::Cloud, file.folder())
    };
    Ok(Some(expansion.finish(realm)))
}

fn is_template(document: &Yaml) -> bool {
    let resources = document.get("Resources").pairs().iter();
    let mut kinds = resources.filter_map(|pair| pair.value.get("Type").text());
    kinds.any(|kind| kind.starts_with("AWS::"))
}
