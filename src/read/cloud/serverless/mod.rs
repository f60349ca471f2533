//! The Serverless Framework's `serverless.yml`, which is read as the SAM template that it amounts
//! to.

mod variables;

use variables::ServiceFile;

use super::catalog::OUTPUT;
use super::stack::CloudResource;
use super::template::{Expansion, over};
use super::value::{self, list, map, scalar};
use crate::facts::{Facts, Platform, Realm};
use crate::problem::{Place, Problem, Result};
use crate::read::syntax::yaml::Yaml;
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::path;

pub const READER: Reader = Reader {
    name: "Serverless Framework",
    family: Family::Cloud,
    wants,
    is_marked: |_, start| start.contains("provider") || start.contains("service"),
    read,
};

fn wants(path: &str) -> bool {
    let extension = path::extension(path);
    path::stem(path) == "serverless" && matches!(&*extension, "yml" | "yaml" | "json" | "ts")
}

fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    if path::extension(file.path()) == "ts" {
        let is_config = file.text.contains("provider") && file.text.contains("functions");
        let hint = "save the output of `serverless print` as serverless.yml";
        return Ok(is_config.then(|| unread(file, "the service is described by a program", hint)));
    }
    let documents = file.documents()?;
    let Some(written) = documents.first().filter(|first| first.has("provider")) else {
        return Ok(None);
    };
    let mut service_file = ServiceFile::new(file, written, neighbours);
    let service = service_file.resolved()?;
    if service
        .at("provider.name")
        .text()
        .is_some_and(|name| name != "aws")
    {
        let hint = "describe its functions in .forge/graph.toml";
        return Ok(Some(unread(file, "its provider is not AWS", hint)));
    }
    let mut translation = Translation {
        service: &service,
        stage: service_file.stage(),
        resources: Vec::new(),
        names: Vec::new(),
    };
    let mut expansion = Expansion::new(neighbours);
    expansion.facts = service_file.facts;
    expansion.add_top(&translation.template(), &file.place)?;
    for resource in &mut expansion.resources {
        let named = translation.names.iter().find(|(id, _)| *id == resource.id);
        if let Some((_, name)) = named {
            resource.name.clone_from(name);
        }
    }
    let outputs = translation.outputs(&expansion.resources);
    expansion.resources.extend(outputs);
    let realm = Realm::new(Platform::Cloud, file.folder());
    Ok(Some(expansion.finish(realm)))
}

fn unread(file: &SourceFile, cause: &str, hint: &str) -> Facts {
    let mut facts = Facts::default();
    let problem = Problem::new(cause, hint).at(&file.place);
    facts.leave_unread("Serverless service", problem);
    facts
}

/// A service on its way to being a template.
struct Translation<'s> {
    service: &'s Yaml,
    stage: String,
    resources: Vec<(String, Yaml)>,
    /// Logical ids that the framework makes up, each with the name that was written.
    names: Vec<(String, String)>,
}

impl Translation<'_> {
    fn template(&mut self) -> Yaml {
        for functions in self.service.get("functions").items() {
            for pair in functions.pairs() {
                self.add_function(&pair.key, &pair.value, &pair.place());
            }
        }
        for pair in self.service.at("stepFunctions.stateMachines").pairs() {
            self.add_state_machine(&pair.key, &pair.value, &pair.place());
        }
        let place = self.service.place();
        let made = map(
            &place,
            [("Resources", map(&place, self.resources.drain(..)))],
        );
        let parts = self.service.get("resources").items().iter();
        let parts = parts.filter(|part| part.is_map());
        parts.fold(made, |template, part| over(&template, part))
    }

    fn stack_name(&self) -> String {
        let service = value::first_literal(self.service, "service service.name");
        format!(
            "{}-{}",
            service.as_deref().unwrap_or(value::UNKNOWN),
            self.stage
        )
    }

    /// The outputs again, under the names by which `${cf:STACK.OUTPUT}` finds them.
    fn outputs(&self, resources: &[CloudResource]) -> Vec<CloudResource> {
        let outputs = resources.iter().filter(|resource| resource.is(OUTPUT));
        let renamed = outputs.map(|output| {
            let id = format!("{}.{}", self.stack_name(), output.name);
            CloudResource {
                properties: value::with(&output.properties, "Name", scalar(&output.place, &id)),
                id,
                ..output.clone()
            }
        });
        renamed.collect()
    }

    fn add(&mut self, id: String, name: &str, kind: &str, properties: Yaml) {
        let place = properties.place();
        let body = map(
            &place,
            [("Type", scalar(&place, kind)), ("Properties", properties)],
        );
        self.names.push((id.clone(), name.to_owned()));
        self.resources.push((id, body));
    }

    fn add_function(&mut self, name: &str, function: &Yaml, place: &Place) {
        let provider = self.service.get("provider");
        let inherited = |key: &str| over(provider.get(key), function.get(key));
        let default_name = scalar(place, format!("{}-{name}", self.stack_name()));
        let mut statements = value::select(function, "iamRoleStatements iam.role.statements");
        if statements.is_empty() && !function.has("role") {
            statements = value::select(provider, "iamRoleStatements iam.role.statements");
        }
        let role = value::first(function, "role").or(value::first(provider, "role iam.role"));
        let role = role.map_or(value::null(place), |role| by_logical_id(&role));
        let destinations = value::map_children(function.get("destinations"), |to| {
            let to = match to.text().filter(|_| to.tag.is_none()) {
                Some(name) => reference(&to.place(), &function_id(name)),
                None => value::first(to, "arn").unwrap_or(to.clone()),
            };
            map(place, [("Destination", to)])
        });
        let properties = [
            ("FunctionName", over(&default_name, function.get("name"))),
            ("Description", function.get("description").clone()),
            ("Handler", function.get("handler").clone()),
            ("ImageUri", function.get("image").clone()),
            ("CodeUri", code(self.service, function)),
            (
                "Runtime",
                over(&scalar(place, "nodejs"), &inherited("runtime")),
            ),
            (
                "Environment",
                map(place, [("Variables", inherited("environment"))]),
            ),
            (
                "Policies",
                map(place, [("Statement", list(place, statements))]),
            ),
            ("Role", role),
            (
                "DeadLetterQueue",
                map(place, [("TargetArn", function.get("onError").clone())]),
            ),
            ("DestinationConfig", destinations),
            ("Events", self.events(function)),
        ];
        self.add(
            function_id(name),
            name,
            "AWS::Serverless::Function",
            map(place, properties),
        );
    }

    fn add_state_machine(&mut self, name: &str, machine: &Yaml, place: &Place) {
        let id = match value::first_literal(machine, "id name") {
            Some(id) => normalised(&id),
            None => format!("{}StepFunctionsStateMachine", normalised(name)),
        };
        let properties = [
            ("Name", machine.get("name").clone()),
            (
                "Definition",
                self.with_function_ids(machine.get("definition")),
            ),
            ("Events", self.events(machine)),
        ];
        self.add(
            id,
            name,
            "AWS::Serverless::StateMachine",
            map(place, properties),
        );
    }

    /// A definition may call a function by its key, in place of its logical id.
    fn with_function_ids(&self, written: &Yaml) -> Yaml {
        let name = written.text().unwrap_or_default().trim_end_matches(".Arn");
        if self.service.get("functions").has(name) {
            let mut id = scalar(&written.place(), function_id(name));
            id.tag.clone_from(&written.tag);
            return id;
        }
        value::map_children(written, |part| self.with_function_ids(part))
    }

    fn events(&mut self, function: &Yaml) -> Yaml {
        let mut events = Vec::new();
        for event in function.get("events").items().iter().flat_map(Yaml::pairs) {
            let place = event.place();
            let mut properties = self.event(&event.key, &event.value);
            properties.extend(self.gateway(&event.key, &place).map(|made| ("ApiId", made)));
            let properties = map(&place, properties);
            events.push((
                events.len().to_string(),
                map(&place, [("Properties", properties)]),
            ));
        }
        map(&function.place(), events)
    }

    /// The gateway that the framework makes for events of a kind.
    fn gateway(&mut self, kind: &str, place: &Place) -> Option<Yaml> {
        let id = match kind {
            "http" => "ApiGatewayRestApi",
            "httpApi" => "HttpApi",
            _ => return None,
        };
        self.add(
            id.to_owned(),
            id,
            "AWS::Serverless::Api",
            value::null(place),
        );
        Some(reference(place, id))
    }

    fn event(&mut self, kind: &str, event: &Yaml) -> Vec<(&'static str, Yaml)> {
        let place = &event.place();
        let source = |paths: &str| {
            let found = paths.split(' ').map(|key| event.get(key));
            found
                .into_iter()
                .find(|found| !found.is_null())
                .unwrap_or(event)
                .clone()
        };
        match kind {
            "http" | "httpApi" => match event.text().and_then(|text| text.split_once(' ')) {
                Some((method, path)) => {
                    vec![
                        ("Method", scalar(place, method)),
                        ("Path", scalar(place, path)),
                    ]
                }
                None => vec![
                    ("Method", event.get("method").clone()),
                    ("Path", event.get("path").clone()),
                ],
            },
            "sqs" => vec![("Queue", source("arn"))],
            "stream" | "msk" | "activemq" | "rabbitmq" => vec![("Stream", source("arn"))],
            "sns" => vec![("Topic", self.made(&source("arn topicName"), &TOPIC))],
            "s3" if event.has("existing") => vec![("Bucket", source("bucket"))],
            "s3" => vec![("Bucket", self.made(&source("bucket"), &BUCKET))],
            "eventBridge" | "cloudwatchEvent" => vec![
                ("Pattern", over(event.get("event"), event.get("pattern"))),
                ("EventBusName", self.made(event.get("eventBus"), &BUS)),
            ],
            _ => Vec::new(),
        }
    }

    /// The framework makes the topic, the bucket or the bus that an event calls by a plain name.
    fn made(&mut self, source: &Yaml, sort: &MadeResource) -> Yaml {
        let name = value::literal(source).filter(|_| source.tag.is_none());
        let Some(name) = name.filter(|name| !name.contains(':') && *name != "default") else {
            return source.clone();
        };
        let place = source.place();
        let letters = name.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let id = format!("{}{}", sort.prefix, normalised(&letters));
        let properties = map(&place, [(sort.name_key, source.clone())]);
        self.add(id.clone(), name, sort.kind, properties);
        reference(&place, &id)
    }
}

/// A sort of resource that an event brings into being.
struct MadeResource {
    /// How its logical id starts.
    prefix: &'static str,
    kind: &'static str,
    name_key: &'static str,
}

const TOPIC: MadeResource = MadeResource {
    prefix: "SNSTopic",
    kind: "AWS::SNS::Topic",
    name_key: "TopicName",
};
const BUCKET: MadeResource = MadeResource {
    prefix: "S3Bucket",
    kind: "AWS::S3::Bucket",
    name_key: "BucketName",
};
const BUS: MadeResource = MadeResource {
    prefix: "EventBridgeEventBus",
    kind: "AWS::Events::EventBus",
    name_key: "Name",
};

fn code(service: &Yaml, function: &Yaml) -> Yaml {
    let artifact = over(
        service.at("package.artifact"),
        function.at("package.artifact"),
    );
    match function.get("module") {
        _ if function.has("image") => value::null(&function.place()),
        module if !module.is_null() => module.clone(),
        _ if artifact.text().is_some_and(|file| file.ends_with(".jar")) => artifact,
        _ => scalar(&function.place(), "."),
    }
}

fn reference(place: &Place, id: &str) -> Yaml {
    map(place, [("Ref", scalar(place, id))])
}

/// A role may be given by its bare logical id.
fn by_logical_id(role: &Yaml) -> Yaml {
    match role
        .text()
        .filter(|id| role.tag.is_none() && !id.contains(':'))
    {
        Some(id) => reference(&role.place(), id),
        None => role.clone(),
    }
}

fn function_id(name: &str) -> String {
    format!("{}LambdaFunction", normalised(name))
}

/// A name as the framework writes it in a logical id.
fn normalised(name: &str) -> String {
    let name = name.replace('-', "Dash").replace('_', "Underscore");
    let mut letters = name.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(letters).collect()
}
