//! Answers calls from the sources as they are now. Nothing is read between calls.

use foldhash::HashMap;

use super::cache::{Reply, ReplyCache};
use super::export::export;
use super::tools::ToolCall;
use crate::budget::Budget;
use crate::explain::explain;
use crate::graph::Node;
use crate::problem::Result;
use crate::project::{Inputs, Project, compare};
use crate::query::{self, AnswerOptions, Map, Question, Request, Start, Want};
use crate::render::{self, Format};
use crate::watch::OnDemandLoader;

/// What the server keeps from one call to the next.
pub struct Session {
    project: Project,
    loader: OnDemandLoader,
    /// What the cache's answers came from.
    inputs: Option<Inputs>,
    cache: ReplyCache,
}

/// A node whose page is a resource.
pub struct PageResource {
    pub id: String,
    pub name: String,
    /// A word that finds the node, and is safe in a URI.
    pub handle: String,
}

impl Session {
    pub fn new(project: Project) -> Self {
        Self {
            loader: OnDemandLoader::new(&project),
            project,
            inputs: None,
            cache: ReplyCache::new(),
        }
    }

    pub fn call(&mut self, call: ToolCall) -> Result<Reply> {
        let inputs = self.refresh()?;
        match call {
            ToolCall::Schema { cache_stats } => Ok(self.schema(&inputs, cache_stats)),
            ToolCall::Explain { nodes, budget } => {
                Ok(reply(&inputs, explain(&inputs, &nodes, Some(budget))?))
            }
            ToolCall::Diff(request) => {
                let report = compare(&self.project, &request, &mut self.loader)?;
                Ok(reply(&inputs, report.text))
            }
            ToolCall::Export { request, name } if request.want == Want::Content => {
                let inputs = inputs.with_sources(&self.project)?;
                self.export(&inputs, &request, name.as_deref().unwrap_or("graph"))
            }
            ToolCall::Ask(request) | ToolCall::Export { request, .. } => {
                let inputs = inputs.with_sources(&self.project)?;
                self.ask(&inputs, request)
            }
        }
    }

    /// The first `count` pages whose ids come after the given one.
    pub fn pages(&mut self, after: &str, count: usize) -> Result<Vec<PageResource>> {
        let Inputs { config, loaded, .. } = self.refresh()?;
        let graph = &loaded.graph;
        let nodes: Vec<&Node> = graph
            .indices()
            .filter(|&ix| config.output.first.has_files(graph, ix))
            .map(|ix| graph.node(ix))
            .collect();
        let mut namesakes: HashMap<&str, usize> = HashMap::default();
        for node in &nodes {
            *namesakes.entry(&node.name).or_default() += 1;
        }
        let later = nodes.iter().filter(|node| node.id.as_str() > after);
        let pages = later.take(count).map(|node| PageResource {
            id: node.id.to_string(),
            name: node.name.to_string(),
            handle: node.handle(namesakes[node.name.as_str()] > 1).into(),
        });
        Ok(pages.collect())
    }

    pub fn page(&mut self, service: &str) -> Result<Reply> {
        let inputs = self.refresh()?.with_sources(&self.project)?;
        let map = Map {
            services: vec![service.to_owned()],
            ..Map::default()
        };
        let request = Request {
            start: Start::Question(Question::Map(map)),
            options: AnswerOptions {
                budget: Some(page_budget(&inputs, service)?),
                ..AnswerOptions::default()
            },
            want: Want::Content,
            defaults: AnswerOptions::default(),
            generated_at: None,
        };
        self.ask(&inputs, request)
    }

    /// Reads what has changed, and forgets the answers if anything has.
    fn refresh(&mut self) -> Result<Inputs> {
        let inputs = self.loader.read(&self.project)?;
        if self.inputs.as_ref().is_none_or(|old| !old.is_same(&inputs)) {
            inputs.log_notices(self.inputs.as_ref());
            self.cache.clear();
        }
        self.inputs = Some(inputs.clone());
        Ok(inputs)
    }

    fn schema(&self, inputs: &Inputs, cache_stats: bool) -> Reply {
        let mut fields = query::shape(&inputs.loaded.graph);
        if cache_stats {
            fields.push(("cache", self.cache.statistics()));
        }
        reply(inputs, render::fields(&fields, false))
    }

    fn ask(&mut self, inputs: &Inputs, mut request: Request) -> Result<Reply> {
        if let Start::Question(question) = &mut request.start
            && let Some(file) = question.path_mut()
        {
            *file = self.project.path_of(&self.project.root.join(&file));
        }
        let key = serde_json::json!(request).to_string();
        if let Some(known) = self.cache.get(&key) {
            return Ok(known);
        }
        let graph = &inputs.loaded.graph;
        let text = query::respond(
            graph,
            &inputs.codebase(&self.project),
            &inputs.config,
            &request,
            |answer| answer.text(),
        )?;
        let reply = reply(inputs, text);
        self.cache.put(key, reply.clone());
        Ok(reply)
    }

    fn export(&self, inputs: &Inputs, request: &Request, name: &str) -> Result<Reply> {
        let format = request.options.format.unwrap_or(Format::Json);
        let written = query::respond(
            &inputs.loaded.graph,
            &inputs.codebase(&self.project),
            &inputs.config,
            request,
            |answer| export(&self.project.root, name, format, &answer),
        )?;
        Ok(reply(inputs, render::fields(&written?, false)))
    }
}

/// The budget that the service's page has in the folder.
fn page_budget(inputs: &Inputs, service: &str) -> Result<Budget> {
    let graph = &inputs.loaded.graph;
    let output = &inputs.config.output.first;
    let overridden = match graph.find(service)?[..] {
        [ix] => output.overridden(&graph.node(ix).name, |rule| rule.budget),
        _ => None,
    };
    Ok(overridden.unwrap_or(output.budget))
}

fn reply(inputs: &Inputs, text: String) -> Reply {
    Reply {
        tokens: inputs.config.output.first.tokenizer.count(&text),
        text,
    }
}
