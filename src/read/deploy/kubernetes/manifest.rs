//! An object on its way to a cluster, with what the tools have done to it.

use super::edit;
use crate::graph::DEFAULT_NAMESPACE;
use crate::problem::Place;
use crate::read::syntax::yaml::{Content, Yaml};
use crate::text::Text;

/// One object of any kind.
#[derive(Clone)]
pub struct KubeManifest {
    pub body: Yaml,
    /// The names that it had before overlays changed them, the base's first.
    pub earlier_names: Vec<Text>,
    /// The namespace that it had before it was moved to another.
    pub written_namespace: Option<Text>,
    /// If a chart has made it, its name without that of the release.
    pub short_name: Option<Text>,
}

impl KubeManifest {
    pub fn new(body: Yaml) -> Self {
        Self {
            body,
            earlier_names: Vec::new(),
            written_namespace: None,
            short_name: None,
        }
    }

    /// The documents, with the items of each list in its stead.
    pub fn all_in(documents: &[Yaml]) -> Vec<Self> {
        let mut all = Vec::new();
        for document in documents.iter().filter(|document| document.is_map()) {
            if document.has("items") {
                let items = document.get("items").items().iter();
                all.extend(items.map(|item| Self::listed(item, document)));
            } else {
                all.push(Self::new(document.clone()));
            }
        }
        all
    }

    /// The items of a `DeploymentList` take their kind from the list.
    fn listed(item: &Yaml, list: &Yaml) -> Self {
        let mut body = item.clone();
        let list_kind = list.get("kind").text().unwrap_or_default();
        if let Some(kind) = list_kind.strip_suffix("List").filter(|_| !item.has("kind")) {
            edit::set(&mut body, "kind", edit::text_at(&item.place(), kind));
        }
        if !item.has("apiVersion") {
            edit::set(&mut body, "apiVersion", list.get("apiVersion").clone());
        }
        Self::new(body)
    }

    pub fn kind(&self) -> &str {
        self.body.get("kind").text().unwrap_or_default()
    }

    /// The API group, which is empty for the core's kinds.
    pub fn group(&self) -> &str {
        let version = self.body.get("apiVersion").text().unwrap_or_default();
        version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn name(&self) -> &str {
        self.body.at("metadata.name").text().unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        let namespace = self.body.at("metadata.namespace").text();
        namespace.filter(|namespace| !namespace.is_empty())
    }

    /// Its name, and those that it had.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let earlier = self.earlier_names.iter().map(Text::as_str);
        earlier.chain([self.name()])
    }

    /// Where its name is written.
    pub fn place(&self) -> Place {
        let metadata = self.body.get("metadata");
        let names = [metadata.get("name"), metadata.get("generateName")];
        let name = names.into_iter().find(|name| !name.is_null());
        name.unwrap_or(&self.body).place()
    }

    pub fn rename(&mut self, name: &str) {
        self.earlier_names.push(self.name().into());
        let name = edit::text_at(&self.place(), name);
        edit::set_below(&mut self.body, &["metadata", "name"], name);
    }

    pub fn move_to(&mut self, namespace: &str) {
        let written = self.namespace().unwrap_or(DEFAULT_NAMESPACE).into();
        self.written_namespace.get_or_insert(written);
        let namespace = edit::text_at(&self.place(), namespace);
        edit::set_below(&mut self.body, &["metadata", "namespace"], namespace);
    }

    /// Gives an object of a release the release's namespace, unless it names another. If the
    /// release has none, then `default` is only what the chart was told, and is not stated.
    pub fn settle_in(&mut self, release_namespace: Option<&str>) {
        let place = self.place();
        let namespace = match (self.namespace(), release_namespace) {
            (None, Some(namespace)) => edit::text_at(&place, namespace),
            (Some(DEFAULT_NAMESPACE), None) => Yaml::new(&place, Content::Null),
            _ => return,
        };
        edit::set_below(&mut self.body, &["metadata", "namespace"], namespace);
    }

    /// The keys that lead to the template of its pods.
    pub fn pod_keys(&self) -> &'static [&'static str] {
        match self.kind() {
            "Pod" => &[],
            "CronJob" => &["spec", "jobTemplate", "spec", "template"],
            _ => &["spec", "template"],
        }
    }

    pub fn pod(&self) -> &Yaml {
        let keys = self.pod_keys().iter();
        keys.fold(&self.body, |map, key| map.get(key))
    }
}

/// An entry of a ConfigMap whose lines were written elsewhere than below its key. It is a list of
/// those lines, each with its place.
pub fn entry_of_lines(text: &str, key: &Place, place_of: impl Fn(usize) -> Place) -> Yaml {
    let lines = text.lines().enumerate();
    let lines = lines.map(|(index, line)| edit::text_at(&place_of(index), line));
    Yaml::new(key, Content::List(lines.collect()))
}

/// The text of an entry of a ConfigMap, in either form.
pub fn text_of_entry(entry: &Yaml) -> String {
    entry.texts().collect::<Vec<_>>().join("\n")
}
