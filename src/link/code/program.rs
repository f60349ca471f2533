//! The code that one program reaches: its own files, and as much of its libraries as those use.
//! Where a server and a worker share their files, each leaves out what only the other's handlers
//! reach.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::call_edges::{CallEdge, CallEdgeKind};
use super::call_graph::CallGraph;
use super::handlers::Handlers;
use crate::facts::{Effect, Expr, Language, SymbolKind, Verb, has_markup};
use crate::link::resolve::{FileId, Resolver, SymbolIndex, SymbolRef};
use crate::link::source_roots::{CodeRoots, RunMode, SourceRoot, SourceRoots};
use crate::text::{Text, path};

/// A set of symbols.
#[derive(Clone, Default)]
struct SymbolSet(HashMap<FileId, FixedBitSet>);

impl SymbolSet {
    fn contains(&self, symbol: SymbolRef) -> bool {
        self.0
            .get(&symbol.file)
            .is_some_and(|ids| ids.contains(symbol.id.index()))
    }

    /// True if it is new.
    fn insert(&mut self, symbol: SymbolRef) -> bool {
        let ids = self.0.entry(symbol.file).or_default();
        ids.grow(symbol.id.index() + 1);
        !ids.put(symbol.id.index())
    }
}

/// The code that one component runs.
#[derive(Default)]
pub struct Program {
    /// The files of which it runs anything, in order.
    pub files: Vec<FileId>,
    /// It runs all of these files.
    own: HashSet<FileId>,
    /// What it runs of other files.
    reached: SymbolSet,
    /// What only another program with the same files runs.
    foreign: SymbolSet,
    /// For a worker, what its jobs lead to. Its other code only sets it up.
    jobs: Option<SymbolSet>,
    /// The methods that it calls on objects of an unknown type.
    unresolved: HashSet<Text>,
}

impl Program {
    pub fn has_file(&self, file: FileId) -> bool {
        self.own.contains(&file) || self.reached.0.contains_key(&file)
    }

    fn reaches(&self, symbol: SymbolRef) -> bool {
        self.own.contains(&symbol.file) || self.reached.contains(symbol)
    }

    pub fn runs(&self, symbol: SymbolRef) -> bool {
        self.reaches(symbol) && !self.foreign.contains(symbol)
    }

    /// A file that is loaded initialises all its variables, whether they are used or not.
    pub fn loads(&self, symbol: SymbolRef, index: &SymbolIndex<'_>) -> bool {
        let is_variable = index.symbol(symbol).kind == SymbolKind::Variable;
        self.runs(symbol)
            || is_variable && !self.foreign.contains(symbol) && self.runs(index.parent(symbol))
    }

    pub fn has_effect(&self, effect: &Effect, scope: SymbolRef, index: &SymbolIndex<'_>) -> bool {
        let is_work = matches!(
            effect.verb,
            Verb::Calls | Verb::CallsRpc | Verb::Publishes | Verb::Reads | Verb::Writes
        );
        self.loads(scope, index) && (!is_work || self.makes_requests_from(scope))
    }

    /// Whether it sends requests and queries from this symbol.
    pub fn makes_requests_from(&self, symbol: SymbolRef) -> bool {
        self.jobs.as_ref().is_none_or(|jobs| jobs.contains(symbol))
    }

    pub fn may_call(&self, method: &str) -> bool {
        self.unresolved.contains(method)
    }
}

/// What all programs are worked out from.
pub struct Programs<'a, 'f> {
    pub graph: &'f CallGraph<'f>,
    /// For each folder of code, the source root around it, with the folder of that.
    roots: Vec<(&'f str, &'a SourceRoot)>,
    /// By file, a position among those.
    root_of: Vec<Option<u32>>,
    by_root: HashMap<&'f str, Vec<FileId>>,
}

impl<'a, 'f> Programs<'a, 'f> {
    pub fn new(graph: &'f CallGraph<'f>, source_roots: &'a SourceRoots) -> Self {
        let mut by_root: HashMap<&str, Vec<FileId>> = HashMap::default();
        let mut roots = Vec::new();
        let mut root_of = vec![None; graph.index.file_ids().len()];
        for (folder, files) in graph.index.folders().filter(|(_, files)| !files.is_empty()) {
            if let Some(root) = source_roots.around(folder) {
                files
                    .iter()
                    .for_each(|file| root_of[file.index()] = Some(roots.len() as u32));
                roots.push((root, &source_roots.by_folder[root]));
                by_root.entry(root).or_default().extend(files);
            }
        }
        Self {
            graph,
            roots,
            root_of,
            by_root,
        }
    }

    pub fn of(&self, roots: &CodeRoots) -> Program {
        let own_files = self.own_files(roots);
        let mut walk = LibraryWalk {
            programs: self,
            roots,
            program: Program::default(),
            waiting: Vec::new(),
            uncalled: HashMap::default(),
            imported: self.imported_by(&own_files),
        };
        walk.run(&own_files);
        let mut program = walk.program;
        program.files = own_files;
        program.files.extend(program.reached.0.keys());
        program.files.sort();
        program.files.dedup();
        if matches!(roots.mode, RunMode::Serving | RunMode::Working) {
            self.leave_out_other_mode(&mut program, roots.mode);
        }
        program
    }

    fn own_files(&self, roots: &CodeRoots) -> Vec<FileId> {
        let index = self.graph.index;
        let folders = roots.folders.iter().chain(&roots.layers);
        let mut files: Vec<FileId> = folders
            .flat_map(|root| self.by_root.get(root.as_str()))
            .flatten()
            .copied()
            .collect();
        files.sort_unstable();
        if let Some(entry) = &roots.entry {
            let beside = index
                .files_in(path::folder(entry))
                .unwrap_or_default()
                .iter();
            files.extend(
                beside.filter(|&&file| path::without_extension(index.file(file).path) == entry),
            );
            let inside = index.files_in(entry).unwrap_or_default().iter();
            files.extend(inside.filter(|&&file| is_package_index(index, file)));
        }
        // A worker serves no page, so it loads none of a browser's code.
        if roots.mode == RunMode::Working {
            files.retain(|&file| !is_for_browsers(index, file, roots));
        }
        files
    }

    fn imported_by(&self, own_files: &[FileId]) -> HashSet<FileId> {
        let index = self.graph.index;
        let mut waiting = Vec::from_iter(
            own_files
                .iter()
                .copied()
                .filter(|&file| index.file(file).language() == Language::Go),
        );
        let mut files = HashSet::default();
        while let Some(file) = waiting.pop() {
            if files.insert(file) {
                let targets = self
                    .graph
                    .edges_from(file.root())
                    .iter()
                    .map(|edge| edge.to);
                waiting.extend(targets.filter(|to| *to == to.file.root()).map(|to| to.file));
            }
        }
        files
    }

    /// Another program's files are never this one's, and only a sure name leads outside its
    /// libraries.
    fn may_enter(&self, edge: &CallEdge, roots: &CodeRoots) -> bool {
        let root = self.root_of[edge.to.file.index()].map(|position| self.roots[position as usize]);
        root.is_some_and(|(folder, _)| roots.libraries.iter().any(|library| library == folder))
            || !edge.is_guess && root.is_none_or(|(_, root)| root.owners.is_empty())
    }

    fn leave_out_other_mode(&self, program: &mut Program, mode: RunMode) {
        let index = self.graph.index;
        let resolver = Resolver::new(index);
        let (mut routes, mut jobs) = (Vec::new(), Vec::new());
        for &file in &program.files {
            let effects = index.file(file).effects.iter();
            for effect in effects.filter(|effect| {
                effect.verb.has_handlers() && !effect.is_in_process() && effect.target.is_certain()
            }) {
                let found = if effect.verb.is_serving() {
                    &mut routes
                } else {
                    &mut jobs
                };
                found.extend(Handlers::of(effect.fact, file, None, &resolver).all(index));
            }
        }
        let (own_handlers, others) = if mode == RunMode::Working {
            (jobs, routes)
        } else {
            (routes, jobs)
        };
        let barrier: HashSet<SymbolRef> = others.iter().copied().collect();
        let of_others = self.reach(others, &own_handlers.iter().copied().collect());
        let knows_its_jobs = mode == RunMode::Working && !own_handlers.is_empty();
        // Whatever the other's handlers do not lead to may be started in a way that is not known.
        let symbols = program.files.iter().flat_map(|&file| {
            index
                .file(file)
                .symbols()
                .map(move |(id, _)| file.symbol(id))
        });
        let symbols = Vec::from_iter(symbols);
        let rest = symbols
            .iter()
            .copied()
            .filter(|&symbol| !knows_its_jobs && !of_others.contains(symbol));
        let of_own = self.reach(own_handlers.into_iter().chain(rest).collect(), &barrier);
        for symbol in symbols
            .into_iter()
            .filter(|&symbol| of_others.contains(symbol) && !of_own.contains(symbol))
        {
            let kind = index.symbol(symbol).kind;
            if kind.is_callable() || kind == SymbolKind::Variable {
                program.foreign.insert(symbol);
            }
        }
        program.jobs = knows_its_jobs.then_some(of_own);
    }

    /// All that some symbols lead to. To name a handler, as one does to enqueue a job, is not to run it.
    fn reach(&self, mut waiting: Vec<SymbolRef>, other_handlers: &HashSet<SymbolRef>) -> SymbolSet {
        let mut reached = SymbolSet::default();
        while let Some(symbol) = waiting.pop() {
            if reached.insert(symbol) {
                let edges = self.graph.edges_from(symbol).iter();
                let run = edges.filter(|edge| {
                    edge.kind != CallEdgeKind::Uses || !other_handlers.contains(&edge.to)
                });
                waiting.extend(run.map(|edge| edge.to));
            }
        }
        reached
    }
}

fn is_package_index(index: &SymbolIndex<'_>, file: FileId) -> bool {
    let file = index.file(file);
    file.language() == Language::Go || ["index", "__init__", "mod"].contains(&path::stem(file.path))
}

/// A component, or any script beside a back end in another language.
fn is_for_browsers(index: &SymbolIndex<'_>, file: FileId, roots: &CodeRoots) -> bool {
    let file = index.file(file);
    has_markup(file.path)
        || file.language() == Language::JavaScript && roots.has_scripts_only_for_browsers
}

/// Follows a program's own code into its libraries, as rapid type analysis does: a method runs if it
/// is called, or if its class is used and a method of its name is called on an unknown object.
struct LibraryWalk<'w, 'a, 'f> {
    programs: &'w Programs<'a, 'f>,
    roots: &'w CodeRoots,
    program: Program,
    waiting: Vec<SymbolRef>,
    /// The methods of the classes in use that nothing has called so far, by their names.
    uncalled: HashMap<&'f str, Vec<SymbolRef>>,
    /// The files of Go's that are compiled into it. Others may fit its interfaces, and never run.
    imported: HashSet<FileId>,
}

impl<'f> LibraryWalk<'_, '_, 'f> {
    fn run(&mut self, own_files: &[FileId]) {
        let graph = self.programs.graph;
        self.program.own.extend(own_files);
        for &file in own_files {
            self.follow(graph.edges_of_file(file), graph.unresolved_in_file(file));
        }
        while let Some(symbol) = self.waiting.pop() {
            if !self.program.own.contains(&symbol.file) && self.program.reached.insert(symbol) {
                self.follow(graph.edges_from(symbol), graph.unresolved_in(symbol));
                self.enter(symbol);
            }
        }
    }

    /// `methods` are those that the same code calls on objects of an unknown type.
    fn follow(&mut self, edges: &[CallEdge], methods: impl Iterator<Item = &'f str>) {
        let index = self.programs.graph.index;
        for edge in edges.iter().filter(|edge| !self.program.reaches(edge.to)) {
            let is_linked = index.file(edge.to.file).language() != Language::Go
                || self.imported.contains(&edge.to.file);
            if is_linked && self.programs.may_enter(edge, self.roots) {
                self.waiting.push(edge.to);
            }
        }
        for method in methods {
            if !self.program.may_call(method) {
                self.program.unresolved.insert(method.into());
                self.waiting
                    .extend(self.uncalled.remove(method).into_iter().flatten());
            }
        }
    }

    /// What comes with a library's symbol: the scope around it, and some of its members.
    fn enter(&mut self, symbol: SymbolRef) {
        let index = self.programs.graph.index;
        let kind = index.symbol(symbol).kind;
        self.waiting
            .extend([index.parent(symbol), index.class_of(symbol)]);
        // A decorator or an annotation registers its function when that is loaded.
        let effects = index
            .file(symbol.file)
            .effects
            .iter()
            .filter(|_| !kind.is_callable());
        let annotations =
            effects.filter(|effect| effect.handlers == [Expr::Function(effect.scope)]);
        let registered = annotations.map(|effect| symbol.file.symbol(effect.scope));
        self.waiting
            .extend(registered.filter(|&function| index.parent(function) == symbol));
        if kind == SymbolKind::Module || kind.is_callable() {
            return;
        }
        // A library may call any method that overrides one of its own, and in Go any at all.
        let is_called_back = kind.is_type()
            && (index.file(symbol.file).language() == Language::Go
                || index.has_external_base(index.class_of(symbol)));
        for member in index.parts(symbol).flat_map(|part| index.children(part)) {
            let declared = index.symbol(member);
            match declared.kind {
                SymbolKind::Function | SymbolKind::Method
                    if !is_called_back && !self.program.may_call(&declared.name) =>
                {
                    self.uncalled
                        .entry(&declared.name)
                        .or_default()
                        .push(member);
                }
                _ if kind == SymbolKind::Namespace || declared.kind.is_type() => {}
                _ => self.waiting.push(member),
            }
        }
    }
}
