//! Works out which instances a root module has, and what its names stand for. A value is worked
//! out when it is first needed, so that modules can use each other's outputs.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use hcl_edit::structure::Block;

use super::expressions::{Bindings, Effort, HclEvaluator, TerraformContext, collection};
use super::module::{TerraformModule, WrittenHcl};
use super::names::{self, AddressStep};
use super::remote_state;
use crate::facts::Facts;
use crate::problem::{Place, Problem, Result};
use crate::read::cloud::catalog::{self, GATEWAYS, NodeType};
use crate::read::cloud::stack::CloudResource;
use crate::read::cloud::value::{self, PROJECT, TextPiece};
use crate::read::syntax::yaml::Yaml;
use crate::read::{Neighbours, SourceFile};
use crate::text::{self, path};

/// How many instances one block may have.
const MAX_REPEATS: usize = 200;
const MAX_INSTANCES: usize = 10_000;
const MAX_NESTING: usize = 8;
/// The tag of a value that is a whole resource or module, whose attributes can be asked for.
const INSTANCE: &str = "instance";
/// Words in the source of a remote module that makes no node.
const PLUMBING: &str = "vpc network subnets security iam kms acm label naming route53 dns alb \
    cloudfront waf ecr eks notification apigateway";
/// Words in the attributes of a node that are neither its name nor its address.
const NO_ADDRESS: &str = "port username user password region version key role zone";

/// One use of a module.
struct ModuleUse {
    module: Rc<TerraformModule>,
    /// `None` for the root.
    call: Option<Rc<BlockInstance>>,
}

/// One instance of a resource, a data source or a module call.
struct BlockInstance {
    id: String,
    /// The type of a resource, or the source of a module.
    kind: String,
    steps: Vec<AddressStep>,
    block: Rc<WrittenHcl<Block>>,
    /// The use of the module that it is written in.
    within: Rc<ModuleUse>,
    /// `each` or `count`.
    bindings: Bindings,
}

impl BlockInstance {
    fn is_module(&self) -> bool {
        self.block.syntax.has_ident("module")
    }

    fn is_local_module(&self) -> bool {
        self.is_module() && self.kind.starts_with('.')
    }
}

/// A root module, as far as it has been worked out.
pub struct TerraformPlan<'n> {
    neighbours: &'n dyn Neighbours,
    root: String,
    modules: HashMap<String, Rc<TerraformModule>>,
    instances: BTreeMap<String, Rc<BlockInstance>>,
    /// By their full addresses. One that is being worked out is unknown.
    values: HashMap<String, Yaml>,
    effort: Effort,
    facts: Facts,
    failure: Option<Problem>,
}

impl<'n> TerraformPlan<'n> {
    /// The resources of the root module that a file is in.
    pub fn of(
        file: &SourceFile,
        neighbours: &'n dyn Neighbours,
    ) -> Result<(Vec<CloudResource>, Facts)> {
        let mut module = TerraformModule::load(file.folder(), neighbours)?;
        module.add_variables(neighbours)?;
        let mut plan = Self {
            neighbours,
            root: file.folder().to_owned(),
            modules: HashMap::default(),
            instances: BTreeMap::new(),
            values: HashMap::default(),
            effort: Effort::default(),
            facts: Facts::default(),
            failure: None,
        };
        plan.facts.absorbed = module.files.as_slice().into();
        let module = Rc::new(module);
        let root = Rc::new(ModuleUse { module, call: None });
        plan.expand(&root);
        let mut resources = plan.resources();
        resources.extend(plan.outputs(&root));
        if plan.effort.is_spent() || plan.instances.len() > MAX_INSTANCES {
            let cause = "the module grows too large when it is worked out";
            return Err(Problem::new(cause, "split it into several root modules").at(&file.place));
        }
        plan.failure.map_or(Ok((resources, plan.facts)), Err)
    }

    /// Makes the instances of every block, and of the modules below.
    fn expand(&mut self, within: &Rc<ModuleUse>) {
        for (address, block) in &within.module.blocks {
            if !matches!(block.syntax.ident.as_str(), "resource" | "data" | "module") {
                continue;
            }
            let made = self.value(within, address, &block.place);
            for instance in self.instances_in(&made) {
                if let Some(inner) = self.module_of(&instance) {
                    self.expand(&inner);
                }
            }
        }
    }

    fn instances_in(&self, made: &Yaml) -> Vec<Rc<BlockInstance>> {
        let text = value::as_text(made);
        let found = value::pieces(&text)
            .into_iter()
            .filter_map(|piece| match piece {
                TextPiece::Resource(id) => self.instances.get(id).cloned(),
                _ => None,
            });
        found.collect()
    }

    fn resources(&mut self) -> Vec<CloudResource> {
        let mut resources = Vec::new();
        let mut candidates = Vec::new();
        for instance in self.instances.clone().values() {
            if instance.is_local_module() {
                continue;
            }
            self.admit_if_foreign(instance);
            let block = &instance.block;
            let properties = self.with(instance, |evaluator| evaluator.body(&block.syntax.body));
            let switch = value::first(&properties, "create enabled create_function create_bucket");
            if switch.as_ref().and_then(value::truth) == Some(false) && instance.is_module() {
                continue;
            }
            candidates.push(names::candidates(&instance.steps, &instance.kind));
            resources.push(CloudResource {
                id: instance.id.clone(),
                name: instance.id.clone(),
                kind: instance.kind.clone(),
                properties,
                folder: self.root.clone(),
                place: block.place.clone(),
            });
        }
        names::settle(&mut resources, &candidates);
        resources
    }

    /// The root's outputs, under each name by which `terraform_remote_state` may find them.
    fn outputs(&mut self, root: &Rc<ModuleUse>) -> Vec<CloudResource> {
        let mut outputs = Vec::new();
        let states = remote_state::names_of(&root.module);
        for (address, block) in &root.module.blocks {
            let Some(name) = address.strip_prefix("output.") else {
                continue;
            };
            let value = self.value(root, address, &block.place);
            let shared = states
                .iter()
                .map(|state| remote_state::output(state, name, &value, &block.place));
            outputs.extend(shared);
        }
        outputs
    }

    fn admit_if_foreign(&mut self, instance: &BlockInstance) {
        let mut words = instance.kind.split(|c: char| !c.is_ascii_alphanumeric());
        let is_known = NodeType::of(&instance.kind).is_some()
            || words.any(|word| text::is_among(word, PLUMBING));
        let cause = if instance.is_module() && !is_known {
            "the module's source is outside the project"
        } else if text::is_among(&instance.kind, "helm_release kubernetes_deployment") {
            "what Terraform deploys to Kubernetes is not read"
        } else {
            return;
        };
        self.leave(&instance.block.place, cause);
    }

    fn leave(&mut self, place: &Place, cause: &str) {
        let problem = Problem::new(cause, "describe what it makes in .forge/graph.toml").at(place);
        self.facts.leave_unread_once("Terraform block", problem);
    }

    /// The use of a local module that a call makes.
    fn module_of(&mut self, call: &Rc<BlockInstance>) -> Option<Rc<ModuleUse>> {
        let folder = path::join(&call.within.module.folder, &call.kind);
        if !call.is_local_module() {
            return None;
        }
        let mut callers = std::iter::successors(Some(&call.within), |within| {
            within.call.as_ref().map(|call| &call.within)
        });
        if callers.any(|caller| caller.module.folder == folder) || call.steps.len() > MAX_NESTING {
            let problem = Problem::new("modules call each other without end", "check `source`");
            self.failure = Some(problem.at(&call.block.place));
            return None;
        }
        let module = self.module(&folder);
        if module.files.is_empty() {
            self.leave(
                &call.block.place,
                "the module's folder is not in the project",
            );
        }
        let call = Some(call.clone());
        Some(Rc::new(ModuleUse { module, call }))
    }

    fn module(&mut self, folder: &str) -> Rc<TerraformModule> {
        if let Some(known) = self.modules.get(folder) {
            return known.clone();
        }
        let mut module = TerraformModule::default();
        if !path::is_outside(folder) {
            match TerraformModule::load(folder, self.neighbours) {
                Ok(loaded) => module = loaded,
                Err(problem) => self.failure = Some(problem),
            }
        }
        // An example in a module's folder does not take the place of that module.
        if !path::is_within(&self.root, folder) {
            self.facts.absorbed.extend(module.files.iter().cloned());
        }
        let module = Rc::new(module);
        self.modules.insert(folder.to_owned(), module.clone());
        module
    }

    /// Evaluates something that is written in an instance's block.
    fn with<T>(&mut self, at: &BlockInstance, work: impl FnOnce(&mut HclEvaluator<'_>) -> T) -> T {
        self.evaluate(&at.within, &at.block, at.bindings.clone(), work)
    }

    fn evaluate<S, T>(
        &mut self,
        within: &Rc<ModuleUse>,
        written: &WrittenHcl<S>,
        bindings: Bindings,
        work: impl FnOnce(&mut HclEvaluator<'_>) -> T,
    ) -> T {
        work(&mut HclEvaluator {
            surroundings: &mut ModuleView { plan: self, within },
            lines: Some(&written.lines),
            place: written.place.clone(),
            bindings,
        })
    }

    /// The value of an argument of a block, if it has that argument.
    fn argument(
        &mut self,
        within: &Rc<ModuleUse>,
        block: &WrittenHcl<Block>,
        bindings: Bindings,
        key: &str,
    ) -> Option<Yaml> {
        let written = &block.syntax.body.get_attribute(key)?.value;
        Some(self.evaluate(within, block, bindings, |evaluator| {
            evaluator.value(written)
        }))
    }

    fn argument_of(&mut self, at: &BlockInstance, key: &str) -> Option<Yaml> {
        self.argument(&at.within, &at.block, at.bindings.clone(), key)
    }

    /// What an address such as `var.x`, `local.x`, `output.x` or `TYPE.NAME` stands for.
    fn value(&mut self, within: &Rc<ModuleUse>, address: &str, place: &Place) -> Yaml {
        let full = match &within.call {
            Some(call) => format!("{}.{address}", call.id),
            None => address.to_owned(),
        };
        if let Some(known) = self.values.get(&full) {
            return known.clone();
        }
        self.values.insert(full.clone(), value::unknown(place));
        let block = within.module.blocks.get(address);
        let found = match address.split_once('.') {
            Some(("var", name)) => self.variable(within, name),
            Some(("local", _)) => self.assigned(within, address),
            Some(("output", _)) => {
                block.and_then(|block| self.argument(within, block, Vec::new(), "value"))
            }
            _ => block.and_then(|block| self.instantiate(within, block, &full)),
        };
        let found = found.unwrap_or(value::unknown(place));
        self.values.insert(full, found.clone());
        found
    }

    fn assigned(&mut self, within: &Rc<ModuleUse>, address: &str) -> Option<Yaml> {
        let written = within.module.values.get(address)?;
        let syntax = &written.syntax;
        Some(self.evaluate(within, written, Vec::new(), |evaluator| {
            evaluator.value(syntax)
        }))
    }

    fn variable(&mut self, within: &Rc<ModuleUse>, name: &str) -> Option<Yaml> {
        let declared = within.module.blocks.get(&format!("variable.{name}"))?;
        let given = match &within.call {
            Some(call) => self.argument_of(call, name),
            None => self.assigned(within, &format!("var.{name}")),
        };
        let found = given.or_else(|| self.argument(within, declared, Vec::new(), "default"))?;
        let sensitive = self.argument(within, declared, Vec::new(), "sensitive");
        let is_secret = sensitive.as_ref().and_then(value::truth) == Some(true)
            || found.text().is_some() && text::names_a_secret(name);
        Some(if is_secret {
            value::only_marks(&found)
        } else {
            found
        })
    }

    /// One instance, or a list or a map of them.
    fn instantiate(
        &mut self,
        within: &Rc<ModuleUse>,
        block: &Rc<WrittenHcl<Block>>,
        id: &str,
    ) -> Option<Yaml> {
        let place = &block.place;
        let for_each = self.argument(within, block, Vec::new(), "for_each");
        let count = self.argument(within, block, Vec::new(), "count");
        if let Some(for_each) = for_each {
            let entries = each_of(&for_each).filter(|entries| entries.len() <= MAX_REPEATS);
            if entries.is_none() {
                self.admit_repeats(block);
            }
            let instances = entries?.into_iter().map(|(key, item)| {
                let each = [("key", value::scalar(place, &key)), ("value", item)];
                let bindings = vec![("each".to_owned(), value::map(place, each))];
                let instance = self.add(within, block, id, Some(&key), bindings);
                (key, instance)
            });
            return Some(value::map(place, instances));
        }
        let Some(count) = count else {
            return Some(self.add(within, block, id, None, Vec::new()));
        };
        // What is there only under a condition that is not known may be there.
        let count: usize = count.text()?.parse().unwrap_or(1);
        if count > MAX_REPEATS {
            self.admit_repeats(block);
            return None;
        }
        let instances = (0..count).map(|index| index.to_string()).map(|index| {
            let counter = value::map(place, [("index", value::scalar(place, &index))]);
            let key = (count > 1).then_some(index.as_str());
            self.add(within, block, id, key, vec![("count".to_owned(), counter)])
        });
        Some(value::list(place, instances))
    }

    fn admit_repeats(&mut self, block: &WrittenHcl<Block>) {
        if block.syntax.has_ident("module") || NodeType::of(&kind_of(&block.syntax)).is_some() {
            self.leave(
                &block.place,
                "its instances are not known before a run, or are too many",
            );
        }
    }

    fn add(
        &mut self,
        within: &Rc<ModuleUse>,
        block: &Rc<WrittenHcl<Block>>,
        id: &str,
        key: Option<&str>,
        bindings: Bindings,
    ) -> Yaml {
        if self.instances.len() > MAX_INSTANCES {
            return value::unknown(&block.place);
        }
        let id = match key {
            Some(key) => format!("{id}.{}", key.replace(['"', '\\', ':'], "_")),
            None => id.to_owned(),
        };
        let mut steps = within
            .call
            .as_ref()
            .map_or(Vec::new(), |call| call.steps.clone());
        steps.extend(block.syntax.labels.last().map(|label| AddressStep {
            label: label.as_str().to_owned(),
            key: key.map(str::to_owned),
        }));
        let mut mark = value::scalar(&block.place, value::resource_mark(&id));
        mark.tag = Some(INSTANCE.into());
        let instance = BlockInstance {
            id: id.clone(),
            kind: kind_of(&block.syntax),
            steps,
            block: block.clone(),
            within: within.clone(),
            bindings,
        };
        self.instances.insert(id, Rc::new(instance));
        mark
    }

    fn attribute(&mut self, whole: &Yaml, name: &str) -> Option<Yaml> {
        let instance = self.instances_in(whole).pop()?;
        let place = &instance.block.place;
        if let Some(inner) = self.module_of(&instance) {
            return Some(self.value(&inner, &format!("output.{name}"), place));
        }
        let mark = value::scalar(place, whole.text()?);
        let kind = instance.kind.as_str();
        if NodeType::of(kind).is_some() || text::is_among(kind, GATEWAYS) {
            let is_no_address = name.ends_with("database_name")
                || name == "db_name"
                || name.split('_').any(|word| text::is_among(word, NO_ADDRESS));
            return (!is_no_address).then_some(mark);
        }
        match (kind, name) {
            ("data.aws_ssm_parameter", "value" | "insecure_value") => {
                let stored = self.argument_of(&instance, "name")?;
                Some(value::scalar(place, value::shared_mark(stored.text()?)))
            }
            ("data.terraform_remote_state", "outputs") => Some(whole.clone()),
            ("data.terraform_remote_state", output) => {
                let config = self.argument_of(&instance, "config")?;
                remote_state::read(&config, &self.root, output)
            }
            ("data.aws_partition", "partition") => Some(value::scalar(place, "aws")),
            ("data.template_file", "rendered") => {
                let template = self.argument_of(&instance, "template")?;
                let variables = self.argument_of(&instance, "vars")?;
                self.with(&instance, |evaluator| {
                    evaluator.rendered(&template, &variables)
                })
            }
            (_, "secret_string" | "secret_data" | "value") => {
                let held = self.argument_of(&instance, name)?;
                Some(value::only_marks(&held))
            }
            _ if kind.contains("iam") || kind.ends_with("_object") => Some(mark),
            _ if catalog::stand_in_paths(kind).is_some() => Some(mark),
            _ if text::names_a_secret(name) && name != "secret_id" => None,
            _ => Some(self.argument_of(&instance, name).unwrap_or(mark)),
        }
    }
}

/// The keys and values of a `for_each`, if all its keys are known.
fn each_of(for_each: &Yaml) -> Option<Vec<(String, Yaml)>> {
    let entries = collection(for_each)?.into_iter().map(|(key, item)| {
        let key = if for_each.is_map() { &key } else { &item };
        Some((value::literal(key)?.to_owned(), item.clone()))
    });
    entries.collect()
}

fn kind_of(block: &Block) -> String {
    let label = block.labels.first().map_or("", |label| label.as_str());
    match block.ident.as_str() {
        "data" => format!("data.{label}"),
        "module" => {
            let source = block.body.get_attribute("source");
            let source = source.and_then(|source| source.value.as_str());
            let source = source.unwrap_or_default();
            source
                .trim_start_matches("registry.terraform.io/")
                .to_owned()
        }
        _ => label.to_owned(),
    }
}

/// The plan as the expressions of one use of a module see it.
struct ModuleView<'v, 'n> {
    plan: &'v mut TerraformPlan<'n>,
    within: &'v Rc<ModuleUse>,
}

impl TerraformContext for ModuleView<'_, '_> {
    fn named(&mut self, address: &str, place: &Place) -> Yaml {
        let folder = match address {
            "path.module" => &self.within.module.folder,
            "path.root" | "path.cwd" => &self.plan.root,
            _ => return self.plan.value(self.within, address, place),
        };
        value::scalar(place, format!("{PROJECT}/{folder}"))
    }

    fn attribute(&mut self, instance: &Yaml, name: &str) -> Option<Yaml> {
        self.plan.attribute(instance, name)
    }

    fn file(&mut self, written: &str) -> Option<Yaml> {
        let path = value::project_path(&self.plan.root, written)?;
        let file = self.plan.neighbours.shared_file(&path).ok()??;
        Some(value::scalar(&file.place.at(1, 0), &file.text))
    }

    fn effort(&mut self) -> &mut Effort {
        &mut self.plan.effort
    }
}
