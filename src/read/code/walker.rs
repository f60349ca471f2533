//! One walk over a file's tree. Each node gives its value, and states facts on the way.

use foldhash::{HashMap, HashSet};

use super::language::{Construct, Grammar, Language};
use super::rules::{FileRules, RuleMatch, type_name};
use super::sift;
use super::site::{Declared, Site, SiteContext, Trigger};
use super::tree::{FlatTree, SyntaxNode};
use crate::facts::{Binding, Effect, Expr, Facts, Handle, Module, Verb};
use crate::problem::Place;
use crate::text::{self, Text};

/// What lies deeper is not looked at, so that the stack cannot overflow.
const MAX_DEPTH: usize = 120;

const MAX_WORD_BYTES: usize = 100;

/// A function that the walk is in.
pub struct FunctionScope {
    pub declaration: Declared,
    pub locals: HashMap<Text, Expr>,
    /// A function without a name returns its values to nobody whom forge can name.
    pub is_named: bool,
}

/// The state of the walk.
pub struct Walker<'a> {
    pub grammar: &'static Grammar,
    pub text: &'a str,
    pub file: &'a Place,
    rules: &'a FileRules<'a>,
    pub facts: &'a mut Facts,
    pub module: &'a mut Module,
    /// The imports, and the handles at the top of the file.
    pub globals: HashMap<Text, Expr>,
    /// The names of the packages that Go or Python has imported whole.
    pub packages: HashSet<Text>,
    /// The fields of each struct so far, in their order.
    pub fields: HashMap<Text, Vec<Text>>,
    pub functions: Vec<FunctionScope>,
    pub classes: Vec<Declared>,
    /// The paths that the calls around this point put before its routes.
    pub prefixes: Vec<Expr>,
    /// Annotations that stand before what they are on.
    pub pending: Vec<Site>,
    /// The calls that follow this point in a chain.
    pub then: Vec<Site>,
    /// The calls among whose arguments this point is.
    pub within: Vec<Site>,
    /// Among the arguments of an annotation, where a flag such as `cascade: true` is worth keeping.
    pub is_in_annotation: bool,
    handles: u32,
    depth: usize,
}

/// What the rules made of a site.
#[derive(Default)]
pub struct RuleOutcome {
    pub value: Option<Expr>,
    pub prefix: Option<Expr>,
    /// A rule is sure of what the site is, so it is no call of the code's own functions.
    pub is_settled: bool,
}

impl<'a> Walker<'a> {
    pub fn new(
        grammar: &'static Grammar,
        text: &'a str,
        file: &'a Place,
        rules: &'a FileRules<'a>,
        facts: &'a mut Facts,
        module: &'a mut Module,
    ) -> Self {
        Self {
            grammar,
            text,
            file,
            rules,
            facts,
            module,
            globals: HashMap::default(),
            packages: HashSet::default(),
            fields: HashMap::default(),
            functions: Vec::new(),
            classes: Vec::new(),
            prefixes: Vec::new(),
            pending: Vec::new(),
            then: Vec::new(),
            within: Vec::new(),
            is_in_annotation: false,
            handles: 0,
            depth: 0,
        }
    }

    pub fn walk(mut self, tree: &tree_sitter::Tree) {
        self.value(FlatTree::new(tree, self.grammar).root());
    }

    pub fn value(&mut self, node: SyntaxNode<'_>) -> Expr {
        if self.depth >= MAX_DEPTH {
            return Expr::unknown();
        }
        self.depth += 1;
        let value = match self.construct_of(node) {
            Construct::Name => self.name(node),
            Construct::Own => self.own(),
            Construct::Number => Expr::text(
                Some(self.source(node))
                    .filter(|number| number.len() <= 5)
                    .unwrap_or("0"),
            ),
            Construct::String | Construct::Binary => self.string(node),
            Construct::Choice => self.choice(node),
            Construct::List => either(self.values(node)),
            Construct::Record => self.record(node),
            Construct::Pair => self.argument(node).value,
            Construct::Member | Construct::Index => self.member(node),
            Construct::Call => self.call(node),
            Construct::Generic => self.declared_type(node, None),
            Construct::First => self
                .values(node)
                .into_iter()
                .next()
                .unwrap_or_else(Expr::unknown),
            Construct::Last => self.values(node).pop().unwrap_or_else(Expr::unknown),
            Construct::Function => self.function(node, None),
            _ if self.is_in_annotation && node.kind() == "true" => Expr::text("true"),
            _ => self.statement(node),
        };
        self.depth -= 1;
        value
    }

    fn statement(&mut self, node: SyntaxNode<'_>) -> Expr {
        match self.construct_of(node) {
            Construct::Assignment | Construct::Declarator => self.assignment(node, None),
            Construct::Declaration => self.declaration(node),
            // Nothing says which types have one of Go's interfaces, so it is as good as unknown.
            Construct::Class
                if self
                    .field(node, &["type"])
                    .is_some_and(|own| own.kind() == "interface_type") => {}
            Construct::Class => self.class(node),
            Construct::Annotation => {
                let annotation = self.annotation(node);
                self.pending.push(annotation);
            }
            Construct::Return => {
                let value = self.values(node).into_iter().next();
                self.returns(value.unwrap_or_else(Expr::unknown), node);
            }
            Construct::Alias => self.alias(node),
            Construct::Each => self.each(node),
            Construct::PackageImport => self.import_package(node),
            Construct::Import => self.import(node),
            Construct::Export => self.export(node),
            Construct::Ignored
            | Construct::Modifiers
            | Construct::Parameters
            | Construct::Bases => {}
            _ => return self.block(node),
        }
        Expr::unknown()
    }

    /// In Ruby, Rust and Kotlin a block has the value of its last statement.
    fn block(&mut self, node: SyntaxNode<'_>) -> Expr {
        if node.kind() == "method_reference"
            && let Some(method) = node.named_children().last()
        {
            self.module.methods_called.push(self.word(method));
        }
        let last = self.values(node).pop();
        let has_value = matches!(
            self.grammar.language,
            Language::Ruby | Language::Rust | Language::Kotlin
        );
        last.filter(|_| has_value).unwrap_or_else(Expr::unknown)
    }

    pub fn values(&mut self, node: SyntaxNode<'_>) -> Vec<Expr> {
        self.children(node)
            .into_iter()
            .map(|child| self.value(child))
            .collect()
    }

    /// The children that say something.
    pub fn children<'t>(&self, node: SyntaxNode<'t>) -> Vec<SyntaxNode<'t>> {
        node.named_children()
            .filter(|child| child.construct() != Construct::Ignored)
            .collect()
    }

    pub fn child_that_is<'t>(
        &self,
        node: SyntaxNode<'t>,
        construct: Construct,
    ) -> Option<SyntaxNode<'t>> {
        self.children(node)
            .into_iter()
            .find(|child| self.construct_of(*child) == construct)
    }

    /// What the node is to forge, in this language.
    pub fn construct_of(&self, node: SyntaxNode<'_>) -> Construct {
        match node.construct() {
            // The only names on which the grammars disagree.
            Construct::Class if node.parent().is_none() => Construct::Other,
            Construct::Member
                if self.grammar.language != Language::Python && node.kind() == "attribute" =>
            {
                Construct::Annotation
            }
            other => other,
        }
    }

    /// The child under the first of these fields that the node has.
    pub fn field<'t>(&self, node: SyntaxNode<'t>, names: &[&str]) -> Option<SyntaxNode<'t>> {
        names.iter().find_map(|name| node.field(name))
    }

    pub fn source(&self, node: SyntaxNode<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// A name without the signs that languages put before one.
    pub fn word(&self, node: SyntaxNode<'_>) -> Text {
        let word = self
            .source(node)
            .trim_matches(['$', '@', '#', ':', '"', '\'', '!']);
        // In code that is half typed, a string may stand where a name should.
        let word = text::redact(&word[..word.floor_char_boundary(MAX_WORD_BYTES * 10)]);
        word[..word.floor_char_boundary(MAX_WORD_BYTES)].into()
    }

    pub fn place(&self, line: usize) -> Place {
        self.file.at(line, 0)
    }

    /// The innermost function that has a name.
    fn named_function(&self) -> Option<&Declared> {
        let function = self.functions.iter().rfind(|function| function.is_named)?;
        Some(&function.declaration)
    }

    pub fn anchor(&self) -> Option<Text> {
        self.named_function()
            .or(self.classes.last())
            .map(|declaration| declaration.name.clone())
    }

    /// Applies the rules to a site. `subject` is what an annotation is on.
    pub fn consult(
        &mut self,
        trigger: Trigger,
        site: &Site,
        subject: Option<&Declared>,
    ) -> RuleOutcome {
        let alias = self.alias_of(site);
        let paths: Vec<&str> = std::iter::once(site.path.as_str())
            .chain(alias.as_deref())
            .collect();
        let mut effects = Vec::new();
        let mut outcome = RuleOutcome::default();
        for (rule, path) in self.rules.matching(trigger, &paths) {
            let around = SiteContext {
                file: &self.file.file,
                // Python says things of a class in one that is nested in it.
                class: self
                    .classes
                    .iter()
                    .rfind(|class| !matches!(class.name.as_str(), "Meta" | "Config")),
                then: &self.then,
                within: &self.within,
                subject: subject.or(self.named_function()),
            };
            let Some(RuleMatch {
                value,
                named,
                effect,
            }) = rule.apply(path, site, around)
            else {
                continue;
            };
            if let Some(value) = value {
                let value = self.yielded(value, rule.handle.as_ref());
                match named {
                    Some(named) => self.give(&named, value, site.line),
                    None => {
                        outcome.is_settled |= is_certain(&value);
                        outcome.value = first_of(outcome.value.take(), value);
                    }
                }
            }
            if let Some(effect) = effect {
                outcome.is_settled |= is_certain(&effect.target);
                match effect.verb {
                    Verb::Nests => outcome.prefix = Some(effect.target),
                    _ => effects.push(effect),
                }
            }
        }
        for mut effect in self.without_idle_guesses(effects, site) {
            effect.is_declared = trigger == Trigger::Annotation && effect.verb == Verb::Calls;
            self.effect(effect, site.line, subject);
        }
        outcome
    }

    /// Another spelling of a site's path: by the kind of its handle, or by what was imported.
    fn alias_of(&self, site: &Site) -> Option<String> {
        match (&site.receiver, self.globals.get(site.name())) {
            (Some(Expr::Handle(handle)), _) => Some(format!("<{}>.{}", handle.kind, site.name())),
            (Some(Expr::Imported { module, name }), _) if name.is_empty() => {
                Some(format!("{module}.{}", site.name()))
            }
            (None, Some(Expr::Imported { module, name })) if !name.is_empty() => {
                Some(format!("{module}.{name}"))
            }
            _ => None,
        }
    }

    /// An effect that hangs on a handle is idle if a sure one says as much, or if what is called is
    /// a package's function. Every idle fact would make the daemon link again when it changes.
    fn without_idle_guesses(&self, mut effects: Vec<Effect>, site: &Site) -> Vec<Effect> {
        let sure = effects.iter().filter(|effect| is_certain(&effect.target));
        let sure_verbs: Vec<Verb> = sure.map(|effect| effect.verb).collect();
        let object = site.path.rsplit_once('.').map_or("", |(object, _)| object);
        let is_of_package = self.packages.contains(object);
        effects.retain(|effect| {
            is_certain(&effect.target) || !is_of_package && !sure_verbs.contains(&effect.verb)
        });
        effects.retain(|effect| effect.verb != Verb::Mounts || !effect.target.is_unknown());
        effects
    }

    /// Gives a value to the class or the member that a rule names.
    pub fn give(&mut self, named: &Expr, value: Expr, line: usize) {
        match named {
            Expr::Name(name) | Expr::Text(name) | Expr::Imported { name, .. } => {
                match self.classes.iter_mut().rfind(|class| class.name == *name) {
                    Some(class) => class.meaning = Some((value, line)),
                    None => self.bind("", name, value, line),
                }
            }
            Expr::Member(object, name) => {
                if let Some(class) = type_name(object).or(object.as_text()) {
                    self.bind(class, name, value, line);
                }
            }
            Expr::FirstOf(candidates) => {
                if let Some(first) = candidates.first() {
                    self.give(first, value, line);
                }
            }
            _ => {}
        }
    }

    fn yielded(&mut self, value: Expr, handle: Option<&Text>) -> Expr {
        self.note_settings(&value);
        let Some(kind) = handle else { return value };
        self.handles += 1;
        Expr::Handle(Box::new(Handle {
            kind: kind.clone(),
            value,
            number: self.handles,
        }))
    }

    fn note_settings(&mut self, value: &Expr) {
        if let Expr::Setting { key, .. } = value {
            self.module.settings.push(key.clone());
        }
        for part in value.parts() {
            self.note_settings(part);
        }
    }

    pub fn effect(&mut self, mut effect: Effect, line: usize, subject: Option<&Declared>) {
        self.note_settings(&effect.target);
        match effect.verb {
            Verb::Serves => effect.target = self.below_prefixes(effect.target),
            Verb::Mounts => effect.detail = effect.detail.map(|path| self.below_prefixes(path)),
            _ => {}
        }
        effect.anchor = subject
            .map(|subject| subject.name.clone())
            .or_else(|| self.anchor());
        self.facts.add(effect, &self.place(line));
    }

    fn below_prefixes(&self, path: Expr) -> Expr {
        let prefixes = self
            .prefixes
            .iter()
            .flat_map(|prefix| [prefix.clone(), Expr::text("/")]);
        match Expr::join(prefixes.chain([path])) {
            // In Rails, what is for a whole collection lies beside its members.
            Expr::Text(path) => Expr::text(&path.replace("/{id}/..", "")),
            path => path,
        }
    }

    /// States that a name has a value, if that is one worth knowing.
    pub fn bind(&mut self, container: &str, name: &str, value: Expr, line: usize) {
        // A model such as `UserCredential` has the name of its table, and no secret.
        let is_a_model = matches!(&value, Expr::Handle(handle) if handle.kind == "table");
        if !value.is_unknown() && (is_a_model || !text::names_a_secret(name)) {
            let binding = Binding {
                container: container.into(),
                name: name.into(),
                value: sift::bounded(value),
            };
            self.facts.add(binding, &self.place(line));
        }
    }

    pub fn class_name(&self) -> Text {
        self.classes
            .last()
            .map(|class| class.name.clone())
            .unwrap_or_default()
    }
}

/// Whether a value does not hang on the linker's finding a handle.
fn is_certain(value: &Expr) -> bool {
    match value {
        Expr::Only(..) => false,
        Expr::Handle(handle) => is_certain(&handle.value),
        Expr::Join(parts) => parts.iter().all(is_certain),
        Expr::FirstOf(parts) | Expr::Either(parts) => parts.iter().any(is_certain),
        _ => true,
    }
}

/// The value of the first rule, and that of the next in case the first turns out not to apply.
fn first_of(first: Option<Expr>, next: Expr) -> Option<Expr> {
    match first {
        Some(first) if !is_certain(&first) => Some(Expr::FirstOf(vec![first, next])),
        first => first.or(Some(next)),
    }
}

/// Any of the values that are known.
pub fn either(mut values: Vec<Expr>) -> Expr {
    const MAX_VALUES: usize = 32;
    values.retain(|value| !value.is_unknown());
    values.dedup();
    values.truncate(MAX_VALUES);
    if values.len() > 1 {
        sift::bounded(Expr::Either(values))
    } else {
        values.pop().unwrap_or_else(Expr::unknown)
    }
}
