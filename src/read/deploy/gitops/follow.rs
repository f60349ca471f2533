//! States what objects say, and follows those of Flux and Argo CD to what they deploy.

use std::sync::Arc;

use super::delivery::{Cargo, Delivery};
use super::{argo, flux};
use crate::facts::Facts;
use crate::graph::is_glob;
use crate::problem::{Problem, Result};
use crate::read::deploy::helm::absent::AbsentChart;
use crate::read::deploy::helm::chart::{CHART_FILE, values_in};
use crate::read::deploy::helm::render::{Release, render};
use crate::read::deploy::kubernetes::manifest::KubeManifest;
use crate::read::deploy::kubernetes::{edit, state_manifests};
use crate::read::deploy::kustomize::build::Kustomizer;
use crate::read::syntax::env::Variables;
use crate::read::syntax::yaml::Yaml;
use crate::read::{Neighbours, SourceFile};
use crate::text::path;

const MAX_DEPTH: usize = 8;
/// How many deliveries one source may lead to.
const MAX_DELIVERIES: usize = 2_000;

/// The kinds of object that deploy others.
#[derive(Clone, Copy)]
enum Deliverer {
    HelmRelease,
    Kustomization,
    Application,
    ApplicationSet,
}

impl Deliverer {
    fn of(manifest: &KubeManifest) -> Option<Self> {
        let deliverer = match (manifest.group(), manifest.kind()) {
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Self::HelmRelease,
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Self::Kustomization,
            ("argoproj.io", "Application") => Self::Application,
            ("argoproj.io", "ApplicationSet") => Self::ApplicationSet,
            _ => return None,
        };
        // An unrendered template can still be YAML, if its expressions are in quotes.
        (!manifest.name().is_empty() && !manifest.name().contains("{{")).then_some(deliverer)
    }
}

pub fn is_delivering(manifest: &KubeManifest) -> bool {
    Deliverer::of(manifest).is_some()
}

/// `manifests` are all that the source deploys by itself.
pub fn deploy(
    manifests: &[KubeManifest],
    source: &SourceFile,
    neighbours: &dyn Neighbours,
    facts: &mut Facts,
) {
    let own_files = facts.absorbed.len();
    let mut follower = Follower {
        neighbours,
        facts,
        trail: vec![source.place.file.clone()],
        followed: 0,
        is_circular: false,
    };
    follower.deploy(manifests, source.folder());
    // If each source of a circle took in the next, none would be left.
    if follower.is_circular {
        facts.absorbed.truncate(own_files);
    }
}

/// Follows the deliveries of one source.
struct Follower<'a> {
    neighbours: &'a dyn Neighbours,
    facts: &'a mut Facts,
    /// The source, and the file of each delivery that is being followed.
    trail: Vec<Arc<str>>,
    followed: usize,
    is_circular: bool,
}

impl Follower<'_> {
    fn deploy(&mut self, manifests: &[KubeManifest], folder: &str) {
        state_manifests(manifests, folder, self.facts);
        for manifest in manifests {
            let mut problems = Vec::new();
            for mut delivery in deliveries(manifest, manifests, &mut problems) {
                problems.append(&mut delivery.problems);
                self.trail.push(delivery.place.file.clone());
                problems.extend(self.follow(&delivery, folder).err());
                self.trail.pop();
            }
            for mut problem in problems {
                problem.place.get_or_insert_with(|| manifest.place());
                self.facts.leave_unread(manifest.kind(), problem);
            }
        }
    }

    /// `home` is the folder of the deployment that gives the order.
    fn follow(&mut self, delivery: &Delivery, home: &str) -> Result<()> {
        self.followed += 1;
        if self.trail.len() > MAX_DEPTH || self.followed > MAX_DELIVERIES {
            let cause = "it is reached through too many others";
            return Err(Problem::new(cause, "name its file in `graph.sources`"));
        }
        match &delivery.cargo {
            Cargo::Chart(chart) => self.remote_chart(chart, delivery, home),
            Cargo::ChartPath(written) => match self.local_path(written, CHART_FILE, home)? {
                Some(folder) => self.local(&folder, false, delivery, home),
                None => self.remote_chart(path::name(written), delivery, home),
            },
            Cargo::Path { path, is_recursive } => {
                let folder = self.local_path(path, ".", home)?.ok_or_else(elsewhere)?;
                self.local(&folder, *is_recursive, delivery, home)
            }
        }
    }

    /// Which repository a URL means cannot be known offline, so a path counts as local if it is
    /// there, with `inside` below it: from the top of the project, or from a folder on the way
    /// to `home`.
    fn local_path(&self, written: &str, inside: &str, home: &str) -> Result<Option<String>> {
        let written = path::join(".", written.trim_start_matches('/'));
        if path::is_outside(&written) || is_glob(&written) {
            return Ok(None);
        }
        for top in path::ancestors(home).collect::<Vec<_>>().into_iter().rev() {
            let folder = path::join(top, &written);
            if !self
                .neighbours
                .matching(&path::join(&folder, inside))?
                .is_empty()
            {
                return Ok(Some(folder));
            }
        }
        Ok(None)
    }

    fn remote_chart(&mut self, chart: &str, delivery: &Delivery, home: &str) -> Result<()> {
        let values = self.values(delivery, None, home)?;
        let unit = AbsentChart::realm(home, delivery.namespace.as_deref()).name(&delivery.name);
        let absent = AbsentChart::new(chart, &values, &delivery.place);
        absent.state(&unit, &delivery.release, &delivery.name, self.facts);
        Ok(())
    }

    fn local(
        &mut self,
        folder: &str,
        is_recursive: bool,
        delivery: &Delivery,
        home: &str,
    ) -> Result<()> {
        let chart = self.neighbours.file(&path::child(folder, CHART_FILE))?;
        let first_taken = self.facts.absorbed.len();
        let first_unread = self.facts.unread.len();
        let mut manifests = match &chart {
            Some(chart) => self.release(chart, delivery, home)?,
            None if folder == "." => {
                let cause = "it deploys the top of a repository, which may be another one";
                return Err(Problem::new(
                    cause,
                    "if so, name that in `graph.repositories`",
                ));
            }
            None => {
                Kustomizer::new(self.neighbours, self.facts).build_folder(folder, is_recursive)?
            }
        };
        // A cluster's own folder holds the order to deploy it, and is read without that order.
        if let Some(step) = self.last_step_among(&self.facts.absorbed[first_taken..]) {
            self.is_circular |= step + 1 < self.trail.len();
            self.facts.absorbed.truncate(first_taken);
            self.facts.unread.truncate(first_unread);
            return Ok(());
        }
        for overlay in &delivery.overlays {
            manifests =
                Kustomizer::new(self.neighbours, self.facts).overlay(overlay, folder, manifests);
        }
        for manifest in &mut manifests {
            finish(manifest, delivery);
        }
        // One chart often serves many releases, and it is they that make up an environment.
        self.deploy(&manifests, if chart.is_some() { home } else { folder });
        Ok(())
    }

    fn last_step_among(&self, files: &[String]) -> Option<usize> {
        let mut steps = self.trail.iter();
        steps.rposition(|step| files.iter().any(|file| **file == **step))
    }

    fn release(
        &mut self,
        chart: &SourceFile,
        delivery: &Delivery,
        home: &str,
    ) -> Result<Vec<KubeManifest>> {
        let release = Release {
            name: delivery.release.clone(),
            namespace: delivery.namespace.clone(),
            values: self.values(delivery, Some(chart.folder()), home)?,
            folder: home,
        };
        let manifests = render(chart, &release, self.neighbours, self.facts)?;
        self.facts.absorbed.push(chart.path().to_owned());
        Ok(manifests)
    }

    /// `chart` is the chart's folder, if it is at hand.
    fn values(
        &mut self,
        delivery: &Delivery,
        chart: Option<&str>,
        home: &str,
    ) -> Result<Vec<Yaml>> {
        let mut values = Vec::new();
        for written in &delivery.values_files {
            // Argo CD writes `$name/` for the top of another of its sources.
            let path = match written.split_once('/') {
                Some((top, rest)) if top.is_empty() || top.starts_with('$') => {
                    self.local_path(rest, ".", home)?
                }
                _ => chart.map(|chart| path::join(chart, written)),
            };
            let file = path.map_or(Ok(None), |path| self.neighbours.file(&path))?;
            if let Some(file) = file {
                values.extend(values_in(&file)?);
                self.facts.absorbed.push(file.path().to_owned());
            } else {
                let cause = format!("`{written}` is not in this repository");
                let problem = Problem::new(cause, "correct the path").at(&delivery.place);
                self.facts.leave_unread("values file", problem);
            }
        }
        values.extend_from_slice(&delivery.values);
        Ok(values)
    }
}

fn deliveries(
    manifest: &KubeManifest,
    beside: &[KubeManifest],
    problems: &mut Vec<Problem>,
) -> Vec<Delivery> {
    let Some(deliverer) = Deliverer::of(manifest) else {
        return Vec::new();
    };
    let deliveries = match deliverer {
        Deliverer::HelmRelease => Vec::from_iter(flux::helm_release(manifest, beside)),
        Deliverer::Kustomization => vec![flux::kustomization(manifest, beside)],
        Deliverer::Application => argo::application(manifest),
        Deliverer::ApplicationSet => Vec::new(),
    };
    if deliveries.is_empty() {
        let hint = "render it, and name the result in `graph.sources`";
        problems.push(Problem::new("forge does not know what it deploys", hint));
    }
    deliveries
}

fn finish(manifest: &mut KubeManifest, delivery: &Delivery) {
    if let Some(namespace) = &delivery.namespace
        && manifest.namespace().is_none()
    {
        manifest.move_to(namespace);
    }
    if let Some(variables) = &delivery.variables {
        edit::visit(&mut manifest.body, "", &mut |_, value| {
            substitute(value, variables)
        });
    }
}

fn substitute(value: &mut Yaml, variables: &Variables) {
    if let Some(text) = value.text().filter(|text| text.contains("${")) {
        let filled = variables.interpolate(text);
        edit::rewrite(value, &filled);
    }
}

fn elsewhere() -> Problem {
    let hint = "check its repository out, and name it in `graph.repositories`";
    Problem::new("what it deploys is no folder of this repository", hint)
}
