//! Backstage catalogs: Components, APIs and Resources, and the local files that Locations name.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::facts::{
    Declaration, Facts, How, Platform, Product, Realm, Reference, Strength, Target, Unit, UnitName,
    Use,
};
use crate::graph::{DEFAULT_NAMESPACE, EdgeKind, NodeKind};
use crate::problem::{Problem, Result};
use crate::read::syntax::yaml::Yaml;
use crate::read::{Family, Neighbours, Reader, SourceFile, is_yaml, is_yaml_or_json};
use crate::text::{self, path};

pub const READER: Reader = Reader {
    name: "Backstage",
    family: Family::Graph,
    wants: is_yaml_or_json,
    is_marked,
    read,
};

/// A key of an entity's `spec` that refers to other entities.
struct CatalogRelation {
    key: &'static str,
    /// The kind that a bare name has there.
    usual_kind: &'static str,
    how: How,
}

const RELATIONS: [CatalogRelation; 4] = [
    CatalogRelation {
        key: "dependsOn",
        usual_kind: "component",
        how: How::Needs,
    },
    CatalogRelation {
        key: "dependencyOf",
        usual_kind: "component",
        how: How::IsNeededBy,
    },
    CatalogRelation {
        key: "providesApis",
        usual_kind: "api",
        how: How::Exactly(EdgeKind::Owns),
    },
    CatalogRelation {
        key: "consumesApis",
        usual_kind: "api",
        how: How::Needs,
    },
];

fn is_marked(path: &str, start: &str) -> bool {
    is_yaml(path) && (start.contains("backstage.io/v1") || path::stem(path) == "catalog-info")
}

fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    let is_suspect = file.text.contains("backstage.io/") || is_marked(file.path(), "");
    if is_marked(file.path(), "")
        && let Some(word) = file
            .documents()?
            .iter()
            .find(|document| document.text().is_some())
    {
        let problem = Problem::new("this is not an entity", "restore the file's content");
        return Err(problem.at(&word.place()));
    }
    if !is_suspect || entities(file)?.next().is_none() {
        return Ok(None);
    }
    let mut catalog = Catalog {
        neighbours,
        facts: Facts::default(),
        seen: BTreeSet::from([file.path().to_owned()]),
        waiting: Vec::new(),
    };
    catalog.add_file(file)?;
    while let Some(located) = catalog.waiting.pop() {
        catalog.add_file(&located)?;
    }
    Ok(Some(catalog.facts))
}

/// A document is one entity, or a list or a page of them as the catalog's API gives it.
fn entities(file: &SourceFile) -> Result<impl Iterator<Item = &Yaml>> {
    let lists = file
        .documents()?
        .iter()
        .map(|document| match document.get("items") {
            page if page.is_null() => document,
            page => page,
        });
    let all = lists.flat_map(Yaml::items);
    Ok(all.filter(|entity| {
        let version = entity.get("apiVersion").text();
        version.is_some_and(|version| version.starts_with("backstage.io/"))
    }))
}

/// One file, and those that its Locations lead to. URLs are never fetched.
struct Catalog<'a> {
    neighbours: &'a dyn Neighbours,
    facts: Facts,
    seen: BTreeSet<String>,
    waiting: Vec<Arc<SourceFile>>,
}

impl Catalog<'_> {
    fn add_file(&mut self, file: &SourceFile) -> Result<()> {
        for entity in entities(file)? {
            if entity.get("kind").text() == Some("Location") {
                self.follow(entity.get("spec"), file)?;
            } else if let Some(declaration) = self.declaration(entity, file)? {
                for relation in &RELATIONS {
                    self.relate(&declaration.unit, entity, relation, file)?;
                }
                self.facts
                    .add(declaration, &entity.at("metadata.name").place());
            }
        }
        Ok(())
    }

    fn follow(&mut self, location: &Yaml, file: &SourceFile) -> Result<()> {
        let is_optional = location.get("presence").text() == Some("optional");
        for target in location
            .get("targets")
            .items()
            .iter()
            .chain(location.get("target").items())
        {
            let Some(written) = target.text().filter(|target| !target.contains("://")) else {
                continue;
            };
            let paths = self
                .neighbours
                .matching(&path::join(file.folder(), written))?;
            if paths.is_empty() && !is_optional {
                let cause = format!("no file is at `{written}`");
                let warning = Problem::new(cause, "correct the Location's target");
                self.facts.warnings.push(warning.at(&target.place()));
            }
            for path in paths.iter() {
                // A file that is a source anyway is read on its own.
                if self.seen.insert(path.clone()) && !self.neighbours.is_candidate(path) {
                    self.waiting.extend(self.neighbours.file(path)?);
                }
            }
        }
        Ok(())
    }

    /// The value, or the content of the local file that a `$yaml` or `$json` in its place names.
    fn substituted(&mut self, value: &Yaml, file: &SourceFile) -> Result<Yaml> {
        let written = value.get("$yaml").text().or(value.get("$json").text());
        let Some(written) = written.filter(|written| !written.contains("://")) else {
            return Ok(value.clone());
        };
        match self.neighbours.file(&path::join(file.folder(), written))? {
            Some(other) => Ok(other.documents()?.first().unwrap_or(value).clone()),
            None => {
                let cause = "no file is at this placeholder's path";
                let warning = Problem::new(cause, "correct the path").at(&value.place());
                if !self.facts.warnings.contains(&warning) {
                    self.facts.warnings.push(warning);
                }
                Ok(value.clone())
            }
        }
    }

    fn declaration(&mut self, entity: &Yaml, file: &SourceFile) -> Result<Option<Declaration>> {
        let metadata = entity.get("metadata");
        let spec = self.substituted(entity.get("spec"), file)?;
        let entity_kind = entity.get("kind").text().unwrap_or_default().to_lowercase();
        let written_type = spec.get("type").text().unwrap_or_default();
        // The skeleton of a software template can be valid YAML.
        let name = metadata
            .get("name")
            .text()
            .filter(|name| !name.contains("{{") && !name.trim().is_empty());
        let (Some(name), Some(kind)) = (name, node_kind(&entity_kind, written_type)) else {
            return Ok(None);
        };
        let namespace = metadata
            .get("namespace")
            .text()
            .unwrap_or(DEFAULT_NAMESPACE);
        let mut declaration = Declaration::new(realm(&entity_kind, namespace).name(name));
        let details = &mut declaration.details;
        details.purpose = metadata
            .get("description")
            .text()
            .and_then(text::clean_some);
        let owner = spec
            .get("owner")
            .text()
            .and_then(|owner| owner.rsplit([':', '/']).next());
        details.owner = owner.and_then(text::clean_some);
        for key in ["type", "system", "lifecycle"] {
            details.set_attribute(key, spec.get(key).text());
        }
        let tags: Vec<&str> = metadata.get("tags").texts().collect();
        details.set_attribute("tags", Some(tags).filter(|tags| !tags.is_empty()));
        if kind == NodeKind::Service && file.name().starts_with("catalog-info.") {
            declaration.folder = Some(file.folder().into());
        }
        let product = Product::in_phrase(written_type).filter(|product| product.kind == kind);
        // A team that calls its database a component still means a database.
        let strength = if kind == NodeKind::Service {
            Strength::Name
        } else {
            Strength::Stated
        };
        declaration.kind = Some(product.unwrap_or(Product::unnamed(kind)).claim(strength));
        Ok(Some(declaration))
    }

    fn relate(
        &mut self,
        unit: &UnitName,
        entity: &Yaml,
        relation: &CatalogRelation,
        file: &SourceFile,
    ) -> Result<()> {
        let spec = self.substituted(entity.get("spec"), file)?;
        for item in self.substituted(spec.get(relation.key), file)?.items() {
            if let Some(other) = item
                .text()
                .and_then(|written| reference(written, relation, unit))
            {
                let by = Unit::Named(unit.clone());
                let how = relation.how.clone();
                self.facts.add(
                    Use {
                        by,
                        target: Target::Unit(other),
                        how,
                    },
                    &item.place(),
                );
            }
        }
        Ok(())
    }
}

/// A catalog is one for the whole project, and compares names without their case.
fn realm(entity_kind: &str, namespace: &str) -> Realm {
    Realm {
        namespace: Some(text::clean(namespace).to_lowercase()),
        section: entity_kind.into(),
        ..Realm::new(Platform::Catalog, ".")
    }
}

fn node_kind(entity_kind: &str, written_type: &str) -> Option<NodeKind> {
    let is_queue = ["queue", "topic", "stream"]
        .iter()
        .any(|word| written_type.contains(word));
    match entity_kind {
        "component" => Some(NodeKind::Service),
        "api" => Some(NodeKind::Api),
        "resource" if is_queue => Some(NodeKind::Queue),
        "resource" => {
            let product = Product::in_phrase(written_type);
            Some(product.map_or(NodeKind::CloudResource, |product| product.kind))
        }
        _ => None,
    }
}

/// Reads `[kind:][namespace/]name`. A bare name is of the usual kind, or else a Resource.
fn reference(written: &str, relation: &CatalogRelation, from: &UnitName) -> Option<Reference> {
    let written = text::clean_some(written)?.to_lowercase();
    let (stated_kind, rest) = match written.split_once(':') {
        Some((kind, rest)) => (Some(kind), rest),
        None => (None, written.as_str()),
    };
    let own_namespace = from.realm.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
    let (namespace, name) = rest.split_once('/').unwrap_or((own_namespace, rest));
    let entity_kind = stated_kind.unwrap_or(relation.usual_kind);
    Some(Reference {
        kind: Some(node_kind(entity_kind, name).filter(|_| !name.is_empty())?),
        name: realm(entity_kind, namespace).name(name),
        fallback: stated_kind
            .is_none()
            .then(|| realm("resource", namespace).name(name)),
    })
}
