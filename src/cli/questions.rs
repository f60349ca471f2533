//! The commands that ask the graph something and print the answer.

use std::io::{self, Write};
use std::path::Path;

use super::args::{AnswerArgs, DiffArgs, MapArgs, QuestionCommand, ShapeFormat};
use super::outcome::{Status, print, write_out};
use crate::agent::{self, Agent};
use crate::explain;
use crate::link;
use crate::problem::{Problem, Result};
use crate::project::{Counting, DiffRequest, Inputs, Project, Workspace, compare};
use crate::query::{self, AnswerOptions, Map, Question, Request, Start, Want};
use crate::render;
use crate::select::DeltaScope;

/// What a question is answered from, and where the answer goes.
pub struct QuestionContext<'a> {
    pub project: &'a Project,
    pub workspace: &'a mut dyn Workspace,

    pub to: Destination<'a>,
}

/// Where an answer goes.
pub enum Destination<'a> {
    /// To standard output, or to the file that the user has named.
    User,
    /// To a command that the daemon answers for.
    Caller(&'a mut Vec<u8>),
}

impl Destination<'_> {
    fn write(
        self,
        file: Option<&Path>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Status> {
        match self {
            Self::User => write_out(file, write),
            Self::Caller(printed) => write(printed)
                .map(|()| Status::Done)
                .map_err(|error| Problem::io("write", "stdout".as_ref(), &error)),
        }
    }

    fn print(self, text: &str) -> Result<Status> {
        self.write(None, |to| to.write_all(text.as_bytes()))
    }
}

pub fn answer(command: QuestionCommand, context: QuestionContext<'_>) -> Result<Status> {
    match command {
        QuestionCommand::Map(args) => map(context, args),
        QuestionCommand::Show {
            nodes,
            asking: args,
        } => ask(context, Question::Show(nodes), args),
        QuestionCommand::Impact {
            node,
            path,
            depth,
            asking: args,
        } => {
            let question = match path {
                Some(path) => Question::ImpactOfPath(context.project.path_of(&path), depth),
                None => Question::Impact(node.unwrap_or_default(), depth),
            };
            ask(context, question, args)
        }
        QuestionCommand::Query {
            pipeline,
            asking: args,
        } => ask(
            context,
            Question::Pipeline(pipeline.unwrap_or_default()),
            args,
        ),
        QuestionCommand::Diff(args) => diff(context, &args),
    }
}

/// `input` is what the agent's hook is given.
pub fn answer_hook(agent: Agent, input: &str, context: QuestionContext<'_>) -> Result<Status> {
    context.to.print(&agent::answer(
        agent,
        input,
        context.project,
        context.workspace,
    ))
}

fn map(context: QuestionContext<'_>, args: MapArgs) -> Result<Status> {
    let map = Map {
        services: [args.named, args.services].concat(),
        text: args.query,
        owner_of: args.owner_of.map(|path| context.project.path_of(&path)),
        environment: args.env,
        depth: args.depth,
        kinds: args.kinds,
        paths: args.paths,
    };
    ask(context, Question::Map(map), args.asking)
}

fn ask(context: QuestionContext<'_>, question: Question, args: AnswerArgs) -> Result<Status> {
    let want = match (args.dry_run, args.explain) {
        (true, _) => Want::DryRun,
        (_, true) => Want::Explain,
        _ => Want::Content,
    };
    let is_of_a_file = matches!(question, Question::ImpactOfPath(..));
    let counting = if args.budget.is_some() || is_of_a_file || want != Want::Content {
        Counting::Soon
    } else {
        Counting::Never
    };
    let request = Request {
        start: args.cursor.map_or(Start::Question(question), Start::Cursor),
        options: AnswerOptions {
            format: args.format,
            detail: args.detail,
            budget: args.budget,
            tokenizer: args.tokenizer,
            limit: args.limit,
            offset: args.offset,
        },
        want,
        defaults: AnswerOptions::default(),
        generated_at: Some(format!("{:.0}", now()?)),
    };
    let QuestionContext {
        project,
        workspace,
        to,
    } = context;
    if is_of_a_file {
        workspace.loader().expect_code_map();
    }
    let inputs = workspace
        .work_tree(project, counting)?
        .with_sources(project)?;
    let file: Option<&Path> = args.output.as_deref().filter(|_| want == Want::Content);
    query::respond(
        &inputs.loaded.graph,
        &inputs.codebase(project),
        &inputs.config,
        &request,
        |answer| to.write(file, |to| answer.stream(to)),
    )??;
    Ok(Status::Done)
}

pub fn schema(project: &Project, format: ShapeFormat) -> Result<Status> {
    let inputs = Inputs::once(project, Counting::Never)?;
    print(&render::fields(
        &query::shape(&inputs.loaded.graph),
        format == ShapeFormat::Json,
    ))
}

pub fn explain(project: &Project, nodes: &[String]) -> Result<Status> {
    let inputs = Inputs::once(project, Counting::Never)?;
    inputs.announce_sources(None);
    print(&explain::explain(&inputs, nodes, None)?)
}

fn diff(context: QuestionContext<'_>, args: &DiffArgs) -> Result<Status> {
    if args.format.is_for_reviews() && !args.breaking {
        return Err(Problem::new(
            "that format has only breaks",
            "add --breaking",
        ));
    }
    let request = DiffRequest {
        revision: args.revision.clone(),
        scope: if args.breaking {
            DeltaScope::Breaking
        } else {
            DeltaScope::All
        },
        format: args.format,
        budget: args.budget,
    };
    let report = compare(context.project, &request, context.workspace)?;
    context.to.print(&report.text)?;
    Ok(Status::stale_if(
        args.breaking && report.surely_breaks || args.exit_code && report.has_changes,
    ))
}

pub fn export(project: &Project, file: Option<&Path>) -> Result<Status> {
    let inputs = Inputs::once(project, Counting::Never)?.with_sources(project)?;
    let fields = link::fields_by_call(&inputs.loaded.facts);
    let text = query::export(
        &inputs.loaded.own_graph()?,
        &fields,
        inputs.config.output.first.lines,
    );
    write_out(file, |to| to.write_all(text.as_bytes()))
}

fn now() -> Result<jiff::Timestamp> {
    let fixed = std::env::var("SOURCE_DATE_EPOCH").unwrap_or_default();
    if fixed.is_empty() {
        return Ok(jiff::Timestamp::now());
    }
    let seconds = fixed.parse().ok();
    let time = seconds.and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    time.ok_or_else(|| {
        let hint = "set it to whole seconds since 1970, or unset it";
        Problem::new("SOURCE_DATE_EPOCH is not a time", hint)
    })
}
