//! One reason to believe that a component depends on another.

use std::sync::Arc;

use super::collect::Said;
use super::system::ComponentId;
use crate::facts::{How, Setting};
use crate::graph::Citation;
use crate::text::{self, Text};

/// A dependence of one component on another, with its grounds.
#[derive(Clone)]
pub struct Connection {
    pub source: ComponentId,
    pub target: ComponentId,
    pub grounds: Arc<Grounds>,
}

impl Connection {
    pub fn new(source: ComponentId, target: ComponentId, grounds: impl Into<Arc<Grounds>>) -> Self {
        Self {
            source,
            target,
            grounds: grounds.into(),
        }
    }
}

/// All about a connection but its ends.
#[derive(Clone, PartialEq, Eq)]
pub struct Grounds {
    pub how: How,
    pub citation: Citation,
    pub traffic: Carried,
    /// The logical database that is used in the target.
    pub database: Option<Text>,
    /// Why it is no more than possible.
    pub doubt: Option<Text>,
    pub lead: Lead,
}

/// What led from the evidence to the target.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Lead {
    /// The key that gave the address, and where it is set.
    pub setting: Option<(Text, Citation)>,
    pub host: Option<Text>,
}

/// What is known of the requests that go over a connection.
#[derive(Clone, PartialEq, Eq)]
pub enum Carried {
    Unknown,
    /// A proxy passes on those whose paths start with `prefix`, which `rewrite` replaces.
    Route {
        prefix: Option<Text>,
        rewrite: Option<Text>,
    },
    Request(HttpRequest),
}

/// One request. Its path may have unknown parts.
#[derive(Clone, PartialEq, Eq)]
pub struct HttpRequest {
    /// In capitals; `None` if it is not known.
    pub method: Option<Text>,
    pub path: Text,
}

impl HttpRequest {
    /// The same request, with a path before its own.
    pub fn below(&self, base: &str) -> Self {
        Self {
            method: self.method.clone(),
            path: format!("{base}/{}", self.path).into(),
        }
    }
}

impl Grounds {
    pub fn new(how: How, citation: Citation) -> Self {
        Self {
            how,
            citation,
            traffic: Carried::Unknown,
            database: None,
            doubt: None,
            lead: Lead::default(),
        }
    }

    pub fn through(mut self, setting: Option<Said<'_, Setting>>) -> Self {
        self.lead.setting = setting.map(|own| (text::clean(&own.key), own.cite(None)));
        self
    }

    pub fn doubted(self, reason: &str) -> Self {
        Self {
            doubt: Some(reason.into()),
            ..self
        }
    }
}
