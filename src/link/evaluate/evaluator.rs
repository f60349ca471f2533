//! Works out what an expression is for one component.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::code_base::CodeBase;
use super::environment::Environments;
use super::value::{CallFrame, Known, Viewpoint, Worth};
use crate::facts::{
    Act, Argument, Channel, Expr, Handle, Holder, Invocation, Parameter, Realm, Setting, Unit, Verb,
};
use crate::link::collect::Said;
use crate::link::system::{ComponentId, System};
use crate::text::{self, Text, has_word, path};

/// Values that refer to each other more deeply than this go round in a circle.
const MAX_DEPTH: usize = 28;
/// The steps that one question may take, since names can multiply at each.
const MAX_STEPS: usize = 500;
/// A value has at most this many alternatives, since each part of it can multiply them.
const MAX_ALTERNATIVES: usize = 32;
const MAX_BYTES: usize = 16_384;
/// The steps that it may take to find out what a call is made on.
const RECEIVER_STEPS: usize = 60;
/// Of the calls of functions of one name, this many are looked at.
const MAX_NAMESAKE_CALLS: usize = 2_000;
/// Functions that every other object has too, so that a call says nothing by its name alone.
const COMMON_FUNCTIONS: &str = "get set post put patch delete send call request find add push run \
    emit on use do exec execute query write read new create update";

/// The extensions of languages in which a method can be called without an object.
const IMPLICIT_THIS: &str = "java kt cs rb";
/// The methods of an HTTP client that give a response.
const REQUESTS: &str = "get post put patch delete head request";

/// Routes that can be put below a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mounted<'f> {
    /// By its file and the number of its handle.
    Router(&'f str, u32),
    /// All the routes of a file.
    File(&'f str),
}

/// One function of the code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Callable<'f> {
    file: &'f str,
    /// Empty if it is no method.
    class: &'f str,
    name: &'f str,
}

/// The calls of one function.
type Invocations<'f> = Rc<[Said<'f, Invocation>]>;

/// What one component's expressions are looked up in.
pub struct Evaluator<'s, 'f> {
    system: &'s System<'f>,
    environments: &'s Environments<'f>,
    pub code: CodeBase<'s, 'f>,
    component: ComponentId,
    mounts: HashMap<Mounted<'f>, Vec<Said<'f, Act>>>,
    /// The keys that were asked for, without case and punctuation.
    pub keys_read: RefCell<HashSet<Text>>,
    /// The calls of each function of each file, which are the same whoever asks.
    calls: RefCell<HashMap<Callable<'f>, Invocations<'f>>>,
    /// The keys that have further ones below them, once that is asked.
    sections: OnceCell<HashSet<Text>>,
    depth: Cell<usize>,
    steps: Cell<usize>,
}

impl<'s, 'f> Evaluator<'s, 'f> {
    pub fn new(
        system: &'s System<'f>,
        environments: &'s Environments<'f>,
        code: CodeBase<'s, 'f>,
        component: ComponentId,
    ) -> Self {
        let mut evaluator = Self {
            system,
            environments,
            code,
            component,
            mounts: HashMap::default(),
            keys_read: RefCell::default(),
            calls: RefCell::default(),
            sections: OnceCell::new(),
            depth: Cell::new(0),
            steps: Cell::new(0),
        };
        let files = evaluator.code.running.clone();
        let acts = files.iter().flat_map(|file| &file.acts);
        for &mount in acts.filter(|act| act.verb == Verb::Mounts) {
            for mounted in evaluator.mounted_by(mount) {
                evaluator.mounts.entry(mounted).or_default().push(mount);
            }
        }
        evaluator
    }

    /// Each text that the expression may be. Variants of a deployment can give several. There is
    /// none if it asks for a handle and is something else.
    pub fn texts(&self, expr: &'f Expr, from: &Viewpoint<'f>) -> Vec<Known<'f>> {
        let mut texts: Vec<Known<'f>> = Vec::new();
        let values = self.values(expr, from);
        let is_refused = values.is_empty() && asks_for_a_handle(expr);
        let is_asked_for = asks_for_a_handle(expr) || prefers_a_table(expr);
        for known in values
            .into_iter()
            .flat_map(|value| self.texts_of(value, is_asked_for))
        {
            if !texts
                .iter()
                .any(|other| other.text == known.text && other.resource == known.resource)
            {
                texts.push(known);
            }
        }
        if texts.iter().any(Known::says_something) {
            texts.retain(Known::says_something);
        }
        if texts.is_empty() && !is_refused {
            texts.push(Known::unknown());
        }
        texts.truncate(MAX_ALTERNATIVES);
        texts
    }

    /// What comes before the routes of a file that is mounted as a whole.
    pub fn prefixes_of_file(&self, file: &'f str) -> Vec<Known<'f>> {
        self.prefixes_of(Mounted::File(file))
            .unwrap_or_else(|| vec![Known::default()])
    }

    pub(super) fn values(&self, expr: &'f Expr, from: &Viewpoint<'f>) -> Vec<Worth<'f>> {
        if let Expr::Text(text) = expr {
            return vec![Worth::Text(Known::of(text))];
        }
        let mut values = self.one_step_deeper(|| self.values_unbounded(expr, from));
        values.truncate(MAX_ALTERNATIVES);
        values
    }

    pub(super) fn one_step_deeper<T>(&self, work: impl FnOnce() -> Vec<T>) -> Vec<T> {
        let depth = self.depth.get();
        let steps = if depth == 0 { 0 } else { self.steps.get() + 1 };
        self.steps.set(steps);
        if depth >= MAX_DEPTH || steps > MAX_STEPS {
            return Vec::new();
        }
        self.depth.set(depth + 1);
        let found = work();
        self.depth.set(depth);
        found
    }

    fn values_unbounded(&self, expr: &'f Expr, from: &Viewpoint<'f>) -> Vec<Worth<'f>> {
        match expr {
            Expr::Text(text) => vec![Worth::Text(Known::of(text))],
            Expr::Join(parts) => self
                .joined(parts, from)
                .into_iter()
                .map(Worth::Text)
                .collect(),
            Expr::Setting { key, default: None } if self.is_a_section(key) => {
                vec![Worth::Section(key.to_string())]
            }
            Expr::Setting { key, default } => self.setting(key, default.as_deref(), from),
            Expr::Lookup(key, default) => {
                let keys = self.texts(key, from);
                keys.iter()
                    .flat_map(|key| self.setting(&key.text, default.as_deref(), from))
                    .collect()
            }
            Expr::InBundle { bundle, key } => self.in_bundle(bundle, key, from),
            Expr::Resource(name) => {
                let resource = self
                    .realm_of(from.file)
                    .and_then(|realm| self.system.named(&realm.name(name)));
                vec![Worth::Text(Known {
                    resource,
                    ..Known::unknown()
                })]
            }
            Expr::Either(all) => all.iter().flat_map(|one| self.values(one, from)).collect(),
            Expr::FirstOf(all) => self.first_known(all, from),
            Expr::Name(name) => self.named(name, from),
            Expr::Imported { module, name } => self.imported(module, name, from),
            Expr::Member(object, name) => self.member(object, name, from),
            Expr::Record(fields) => vec![Worth::Record(fields, from.clone())],
            Expr::Call(callee, arguments) => self.called(callee, arguments, from),
            Expr::Parameter(parameter) => self.parameter(parameter, from),
            Expr::Handle(handle) if handle.kind == "settings" => self
                .texts(&handle.value, from)
                .into_iter()
                .map(|key| Worth::Section(key.text))
                .collect(),
            Expr::Handle(handle) => vec![Worth::Handle(handle, from.clone())],
            Expr::Only(kind, inner) => {
                let mut values = self.values(inner, from);
                values.retain(|value| match value {
                    Worth::Handle(handle, _) => handle.kind == *kind,
                    Worth::Section(_) => kind == "settings",
                    _ => false,
                });
                // Which of several beans of one type is injected is not known.
                if kind == "bean" && values.len() > 1 {
                    values.clear();
                }
                values
            }
        }
    }

    fn in_bundle(&self, bundle: &Text, key: &str, from: &Viewpoint<'f>) -> Vec<Worth<'f>> {
        let Some(realm) = self.realm_of(from.file) else {
            return Vec::new();
        };
        let meanings = self.environments.in_bundle(bundle, key, realm);
        let mut values = self.of_settings(&meanings.concat());
        for value in &mut values {
            if let Worth::Text(known) = value {
                known.is_one_of_several |= meanings.len() > 1;
            }
        }
        values
    }

    fn first_known(&self, all: &'f [Expr], from: &Viewpoint<'f>) -> Vec<Worth<'f>> {
        let mut unknown = Vec::new();
        for one in all {
            let values = self.values(one, from);
            if values
                .iter()
                .any(|value| value.says_something() && !self.yields_to_default(value, one, all))
            {
                return values;
            }
            unknown.extend(values);
        }
        unknown
    }

    /// Whether the value of one of several choices is a key that nothing sets, while the last
    /// choice is a default that is written out.
    fn yields_to_default(&self, value: &Worth<'f>, choice: &Expr, choices: &[Expr]) -> bool {
        let (Worth::Section(key), Some(last)) = (value, choices.last()) else {
            return false;
        };
        choice != last && last.as_text().is_some() && !self.has_setting(key)
    }

    /// A model stands for its table only where a table is asked for: `user.id` is not `users`.
    fn texts_of(&self, value: Worth<'f>, is_asked_for: bool) -> Vec<Known<'f>> {
        match value {
            Worth::Text(known) => vec![known],
            Worth::Handle(handle, _) if handle.kind == "table" && !is_asked_for => Vec::new(),
            Worth::Handle(handle, from) if handle.kind == "router" => {
                self.one_step_deeper(|| self.path_of_router(handle, &from))
            }
            Worth::Handle(handle, from) => {
                self.one_step_deeper(|| self.texts(&handle.value, &from))
            }
            Worth::Section(key) if is_asked_for => vec![Known::of(&key)],
            Worth::Section(key) => {
                let values = self.one_step_deeper(|| self.setting(&key, None, &Viewpoint::of("")));
                values
                    .into_iter()
                    .flat_map(|value| self.texts_of(value, false))
                    .collect()
            }
            Worth::Object(..) | Worth::Record(..) | Worth::Module(_) => Vec::new(),
        }
    }

    fn joined(&self, parts: &'f [Expr], from: &Viewpoint<'f>) -> Vec<Known<'f>> {
        parts.iter().fold(vec![Known::default()], |starts, part| {
            concatenations(&starts, &self.texts(part, from))
        })
    }

    fn path_of_router(&self, router: &'f Handle, from: &Viewpoint<'f>) -> Vec<Known<'f>> {
        let prefixes = self.prefixes_of(Mounted::Router(from.file, router.number));
        let own = concatenations(&self.texts(&router.value, from), &[Known::of("/")]);
        concatenations(&prefixes.unwrap_or_else(|| vec![Known::default()]), &own)
    }

    fn prefixes_of(&self, mounted: Mounted<'f>) -> Option<Vec<Known<'f>>> {
        let prefixes = self.mounts.get(&mounted)?.iter().flat_map(|mount| {
            let file = &*mount.place.file;
            let own = mount
                .fact
                .detail
                .as_ref()
                .map_or(vec![Known::default()], |path| {
                    self.one_step_deeper(|| self.texts(path, &Viewpoint::of(file)))
                });
            let outer = self.one_step_deeper(|| match mounted {
                Mounted::File(_) => self.prefixes_of_file(file),
                Mounted::Router(..) => vec![Known::default()],
            });
            concatenations(&concatenations(&outer, &own), &[Known::of("/")])
        });
        Some(prefixes.take(MAX_ALTERNATIVES).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    }

    fn mounted_by(&self, mount: Said<'f, Act>) -> Vec<Mounted<'f>> {
        let values = self.values(&mount.fact.target, &Viewpoint::of(&mount.place.file));
        let routers = values.iter().filter_map(|value| match value {
            Worth::Handle(handle, from) if handle.kind == "router" => {
                Some(Mounted::Router(from.file, handle.number))
            }
            _ => None,
        });
        let files = values.iter().filter_map(|value| match value {
            Worth::Module(file) if *file != &*mount.place.file => Some(Mounted::File(file)),
            _ => None,
        });
        let mut mounted: Vec<Mounted<'f>> = routers.collect();
        if mounted.is_empty() {
            mounted.extend(files);
        }
        mounted.dedup();
        mounted
    }

    /// The realm of the component's declaration in a file, or else its first.
    fn realm_of(&self, file: &str) -> Option<&'f Realm> {
        let declarations = &self.system[self.component].declarations;
        let nearest = declarations
            .iter()
            .rev()
            .max_by_key(|own| path::shared_depth(&own.place.file, file))?;
        Some(&nearest.fact.unit.realm)
    }

    pub(super) fn has_setting(&self, key: &str) -> bool {
        !self.settings_with(key).is_empty()
    }

    /// Whether a key has no value, but further keys below it.
    fn is_a_section(&self, key: &str) -> bool {
        let sections = self
            .sections
            .get_or_init(|| self.environments.sections(self.component));
        !sections.is_empty() && sections.contains(&text::squashed(key)) && !self.has_setting(key)
    }

    fn settings_with(&self, key: &str) -> Vec<Said<'f, Setting>> {
        self.keys_read.borrow_mut().insert(text::squashed(key));
        self.environments.reaching(self.component, key, self.system)
    }

    /// The first channel that knows the value gives it. An example only stands beside a default.
    fn setting(
        &self,
        key: &str,
        default: Option<&'f Expr>,
        from: &Viewpoint<'f>,
    ) -> Vec<Worth<'f>> {
        let mut settings = self.settings_with(key);
        // `a.b: ${A_B:x}` and `--cart=$(CART)` mean the variable, and not themselves.
        settings.retain(|setting| {
            let is_asking = setting.channel == Channel::Argument
                || setting.channel >= Channel::Image && *setting.place.file == *from.file;
            !(is_asking && refers_to_its_key(setting))
        });
        settings.sort_by_key(|setting| setting.channel);
        let mut values = Vec::new();
        for channel in settings.chunk_by(|one, other| one.channel == other.channel) {
            let found = self.of_settings(channel);
            if channel[0].channel < Channel::Example && found.iter().any(Worth::says_something) {
                return found;
            }
            values.extend(found);
        }
        values.extend(
            default
                .into_iter()
                .flat_map(|default| self.values(default, from)),
        );
        if settings.is_empty() && !values.iter().any(Worth::says_something) {
            return vec![Worth::Text(Known {
                unset_key: Some(key.into()),
                ..Known::unknown()
            })];
        }
        values
    }

    fn of_settings(&self, settings: &[Said<'f, Setting>]) -> Vec<Worth<'f>> {
        let texts = settings.iter().flat_map(|&setting| {
            let texts = match (&setting.fact.holder, &setting.fact.value) {
                // What a stack shares is a resource of that stack, whoever asks.
                (Holder::Bundle { name, .. }, Expr::Resource(shared)) => vec![Known {
                    resource: self.system.named(&name.realm.name(shared)),
                    ..Known::unknown()
                }],
                (_, value) => self.texts(value, &self.viewpoint_of(setting)),
            };
            texts.into_iter().map(move |known| Known {
                setting: known.setting.or(Some(setting)),
                ..known
            })
        });
        texts.map(Worth::Text).collect()
    }

    /// A unit's setting is looked at from its declaration, even if it stands in an env file.
    pub fn viewpoint_of(&self, setting: Said<'f, Setting>) -> Viewpoint<'f> {
        let mut declarations = self.system[self.component].declarations.iter();
        let declaration = match &setting.holder {
            Holder::Unit(Unit::Named(name)) => declarations.find(|own| own.unit == *name),
            _ => None,
        };
        Viewpoint::of(&declaration.map_or(setting.place, |own| own.place).file)
    }

    fn parameter(&self, parameter: &'f Parameter, from: &Viewpoint<'f>) -> Vec<Worth<'f>> {
        let mut values = match from.call_of(&parameter.function) {
            Some(call) => self.argument(parameter, call.arguments, &call.caller),
            None => {
                let calls = self.calls_of(parameter, from.file);
                calls
                    .iter()
                    .filter(|call| !self.is_of_another_heir(call.fact, from))
                    .take(MAX_ALTERNATIVES)
                    .flat_map(|call| {
                        self.argument(
                            parameter,
                            &call.fact.arguments,
                            &Viewpoint::of(&call.place.file),
                        )
                    })
                    .collect()
            }
        };
        let is_given = values
            .iter()
            .any(|value| value.says_something() && !matches!(value, Worth::Object(..)));
        if let Some(fallback) = parameter.fallback.as_ref().filter(|_| !is_given) {
            values.extend(self.values(fallback, from));
        }
        values
    }

    /// What one class gives the constructor of its base says nothing of its siblings.
    fn is_of_another_heir(&self, call: &Invocation, from: &Viewpoint<'f>) -> bool {
        let (Some(heir), Some(caller)) = (from.heir, call.anchor.as_deref()) else {
            return false;
        };
        let base = call.function.as_str();
        if heir == caller || !self.code.bases_of(caller).contains(&base) {
            return false;
        }
        let lineage = self.code.bases_of(heir);
        lineage.contains(&base) && !lineage.contains(&caller)
    }

    fn argument(
        &self,
        parameter: &Parameter,
        arguments: &'f [Argument],
        caller: &Viewpoint<'f>,
    ) -> Vec<Worth<'f>> {
        let by_name = arguments
            .iter()
            .find(|argument| argument.name.as_ref() == Some(&parameter.name));
        let by_position = arguments
            .get(usize::from(parameter.position))
            .filter(|argument| argument.name.is_none());
        match by_name.or(by_position) {
            Some(argument) => self.values(&argument.value, caller),
            None => Vec::new(),
        }
    }

    /// The calls that may be of the function that has this parameter in this file.
    pub fn calls_of(&self, parameter: &'f Parameter, file: &'f str) -> Invocations<'f> {
        let is_constructor = parameter.class == parameter.function;
        let function = Callable {
            file,
            class: if is_constructor { "" } else { &parameter.class },
            name: &parameter.function,
        };
        if let Some(known) = self.calls.borrow().get(&function) {
            return known.clone();
        }
        // A receiver may itself be a parameter of this function.
        self.calls.borrow_mut().insert(function, Rc::default());
        let steps = self.steps.get();
        let all = self
            .code
            .invocations(function.name)
            .iter()
            .copied()
            .take(MAX_NAMESAKE_CALLS);
        let calls: Rc<[_]> = all.filter(|call| self.may_reach(*call, function)).collect();
        self.steps.set(steps);
        self.calls.borrow_mut().insert(function, calls.clone());
        calls
    }

    fn may_reach(&self, call: Said<'f, Invocation>, function: Callable<'f>) -> bool {
        let file = function.file;
        let from = Viewpoint::of(&call.place.file);
        let definitions = self.code.defining(&call.function, from.file);
        let is_nearest = definitions.is_empty() || definitions.iter().any(|own| own.path == file);
        let Some(receiver) = &call.fact.receiver else {
            let is_a_foreign_method = !function.class.is_empty() && from.file != file;
            let has_implicit_this = has_word(IMPLICIT_THIS, &path::extension(from.file));
            return is_nearest && (has_implicit_this || !is_a_foreign_method);
        };
        self.steps.set(MAX_STEPS - RECEIVER_STEPS);
        let receivers = self.one_step_deeper(|| self.values(receiver, &from));
        let verdicts = receivers.iter().filter_map(|receiver| match receiver {
            Worth::Module(module) => {
                Some(*module == file || path::folder(module) == path::folder(file) && is_nearest)
            }
            Worth::Record(_, own) => (own.file == file).then_some(true),
            Worth::Object(class, own) => self.is_class_of(class, own.file, function),
            Worth::Handle(..) | Worth::Section(_) => Some(false),
            Worth::Text(_) => None,
        });
        verdicts
            .max()
            .unwrap_or(is_nearest && !has_word(COMMON_FUNCTIONS, &call.function))
    }

    pub fn class_of(&self, object: &'f Expr, from: &Viewpoint<'f>) -> Option<&'f str> {
        self.values(object, from)
            .into_iter()
            .find_map(|value| match value {
                Worth::Object(class, _) => Some(class),
                _ => None,
            })
    }

    /// Whether a class or a relative has the function; `None` if the class is not the code's own.
    fn is_class_of(&self, class: &'f str, user: &str, function: Callable<'f>) -> Option<bool> {
        let family = std::iter::once(class)
            .chain(self.code.bases_of(class))
            .chain(self.code.heirs_of(class));
        let verdicts = family.flat_map(|class| {
            let may_have_it = function.class.is_empty() || function.class == class;
            let files = self.code.defining(class, user).into_iter();
            // What one of Go's constructors gives is most likely of a type in its own file.
            let is_a_constructor = class.starts_with("New");
            files.map(move |own| {
                may_have_it && own.is_one_module_with(function.file)
                    || is_a_constructor && own.path == function.file
            })
        });
        verdicts.max()
    }

    fn called(
        &self,
        callee: &'f Expr,
        arguments: &'f [Argument],
        from: &Viewpoint<'f>,
    ) -> Vec<Worth<'f>> {
        let function = match callee {
            Expr::Member(object, name) if name == "new" => {
                return self.called(object, arguments, from);
            }
            Expr::Name(name) | Expr::Member(_, name) | Expr::Imported { name, .. } => name.as_str(),
            _ => "",
        };
        let inside = from.within(CallFrame {
            function,
            arguments,
            caller: from.clone(),
        });
        let mut values = self.values(callee, &inside);
        // Otherwise `response.json().get("items")` would be one more request.
        if !arguments.is_empty() && has_word(REQUESTS, function) {
            values.retain(|value| !matches!(value, Worth::Handle(own, _) if own.kind == "http"));
        }
        values
    }
}

fn refers_to_its_key(setting: &Setting) -> bool {
    let own = text::squashed(&setting.key);
    setting
        .value
        .has_part(|part| matches!(part, Expr::Setting { key, .. } if text::squashed(key) == own))
}

/// Whether an expression is nothing at all unless it has a handle.
fn asks_for_a_handle(expr: &Expr) -> bool {
    match expr {
        Expr::Only(..) | Expr::Handle(_) => true,
        Expr::Join(parts) => parts.iter().any(asks_for_a_handle),
        Expr::Either(all) => all.iter().all(asks_for_a_handle),
        Expr::FirstOf(all) => all.last().is_some_and(asks_for_a_handle),
        _ => false,
    }
}

/// Whether an expression is a model's table, and only otherwise something else.
fn prefers_a_table(expr: &Expr) -> bool {
    let Expr::FirstOf(all) = expr else {
        return false;
    };
    matches!(all.first(), Some(Expr::Only(kind, _)) if kind == "table")
}

/// Each start with each end.
pub fn concatenations<'f>(starts: &[Known<'f>], ends: &[Known<'f>]) -> Vec<Known<'f>> {
    let wholes = starts
        .iter()
        .flat_map(|start| ends.iter().map(|end| start.followed_by(end)));
    wholes
        .filter(|whole| whole.text.len() <= MAX_BYTES)
        .take(MAX_ALTERNATIVES)
        .collect()
}
