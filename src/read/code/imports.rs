//! Imports, exports and namespaces. Each imported name becomes an alias among the symbols.

use super::language::{Construct, Language};
use super::rules::camel_case;
use super::site::Site;
use super::tree::SyntaxNode;
use super::walker::Walker;
use crate::facts::{Expr, Symbol, SymbolId, SymbolKind};
use crate::text::{self, Text, path};

impl Walker<'_> {
    pub fn import(&mut self, node: SyntaxNode<'_>) {
        match self.grammar.language {
            Language::JavaScript | Language::Python => self.import_names(node),
            Language::Go if node.kind() == "import_spec" => self.import_package(node),
            Language::Go => _ = self.values(node),
            Language::Java | Language::Kotlin => self.import_on_the_jvm(node),
            Language::CSharp => self.using(node),
            Language::Php if node.kind() == "use_declaration" => {
                for mixin in self.children(node) {
                    self.extend(mixin);
                }
            }
            Language::Php => self.use_in_php(node, ""),
            Language::Rust => {
                if let Some(tree) = self.field(node, &["argument"]) {
                    self.use_in_rust(tree, "");
                }
            }
            Language::Ruby => {}
        }
    }

    fn alias_for(&mut self, name: &str, meant: Expr, node: SyntaxNode<'_>) {
        let alias = self
            .symbols
            .declare(self.scope, name, SymbolKind::Alias, Some(node));
        self.symbols[alias].details_mut().declared_type = Some(meant);
    }

    fn import_all_of(&mut self, module: &str) {
        self.symbols[self.scope]
            .details_mut()
            .glob_imports
            .push(imported(module, ""));
    }

    /// Imports the last part of a path such as `a.b.C`.
    fn import_path(
        &mut self,
        path: &str,
        separator: &str,
        alias: Option<Text>,
        node: SyntaxNode<'_>,
    ) {
        let (module, name) = path.rsplit_once(separator).unwrap_or(("", path));
        match name {
            "*" => self.import_all_of(module),
            _ => self.alias_for(
                alias.as_deref().unwrap_or(name),
                imported(module, name),
                node,
            ),
        }
    }

    /// The text of a dotted name, which may be spread over lines.
    fn dotted(&self, node: SyntaxNode<'_>) -> String {
        let written = text::redact(self.source(node).trim_matches(['"', '\'', '`']));
        written.split_whitespace().collect()
    }

    fn import_names(&mut self, node: SyntaxNode<'_>) {
        let source = self.field(node, &["source", "module_name"]);
        let module = source.map(|module| self.dotted(module));
        let mut waiting = self.children(node);
        waiting.retain(|child| Some(*child) != source);
        if let Some(module) = module.as_ref().filter(|_| waiting.is_empty()) {
            self.symbols
                .refer(self.scope, &imported(module, ""), node.line());
        }
        while let Some(item) = waiting.pop() {
            match (item.kind(), &module) {
                ("import_clause" | "named_imports", _) => waiting.extend(self.children(item)),
                ("wildcard_import", Some(module)) => self.import_all_of(module),
                _ => self.import_name(item, module.as_deref()),
            }
        }
    }

    fn import_name(&mut self, item: SyntaxNode<'_>, module: Option<&str>) {
        let namespace = item
            .named_child(0)
            .filter(|_| item.kind() == "namespace_import");
        let written = self.word(self.field(item, &["name"]).or(namespace).unwrap_or(item));
        let alias = self.field(item, &["alias"]).map(|alias| self.word(alias));
        let is_whole =
            self.grammar.language == Language::JavaScript && item.kind() != "import_specifier";
        let (local, value) = match (module, alias) {
            (Some(module), alias) if is_whole => (alias.unwrap_or(written), imported(module, "")),
            (Some(module), alias) => (alias.unwrap_or(written.clone()), imported(module, &written)),
            (None, Some(alias)) => (alias, imported(&written, "")),
            // Python's `import a.b` declares `a`.
            (None, None) => {
                self.symbols
                    .refer(self.scope, &imported(&written, ""), item.line());
                let top = written.split('.').next().unwrap_or_default();
                (top.into(), imported(top, ""))
            }
        };
        if module.is_none() {
            self.packages.insert(local.clone());
        }
        self.alias_for(&local, value.clone(), item);
        self.globals.insert(local, value);
    }

    /// Go's import of a package, perhaps under a name of its own.
    fn import_package(&mut self, node: SyntaxNode<'_>) {
        let Some(module) = self.field(node, &["path"]).map(|path| self.dotted(path)) else {
            return;
        };
        let package = imported(&module, "");
        let alias = self.field(node, &["name"]).map(|name| self.word(name));
        let name = alias
            .clone()
            .unwrap_or_else(|| usual_package_name(&module).into());
        match name.as_str() {
            "." => return self.import_all_of(&module),
            _ if alias.is_some() => _ = self.globals.insert(name.clone(), package.clone()),
            _ => {}
        }
        self.symbols.refer(self.scope, &package, node.line());
        self.alias_for(&name, package, node);
        self.packages.insert(name);
    }

    fn import_on_the_jvm(&mut self, node: SyntaxNode<'_>) {
        let children = self.children(node);
        let Some(path) = children.first().map(|path| self.dotted(*path)) else {
            return;
        };
        if node
            .children()
            .any(|child| matches!(child.kind(), "*" | "asterisk"))
        {
            return self.import_all_of(&path);
        }
        let alias = children.get(1).map(|alias| self.word(*alias));
        self.import_path(&path, ".", alias, node);
    }

    fn using(&mut self, node: SyntaxNode<'_>) {
        match self.children(node)[..] {
            [alias, meant] => {
                let (alias, path) = (self.word(alias), self.dotted(meant));
                self.import_path(&path, ".", Some(alias.clone()), node);
                if let Some((module, name)) = path.rsplit_once('.') {
                    self.globals.insert(alias, imported(module, name));
                }
            }
            [namespace] if self.source(node).starts_with("global") => {
                self.alias_for(
                    Symbol::GLOBAL_IMPORT,
                    imported(&self.dotted(namespace), ""),
                    node,
                );
            }
            [namespace] => self.import_all_of(&self.dotted(namespace)),
            _ => {}
        }
    }

    fn use_in_php(&mut self, node: SyntaxNode<'_>, outer: &str) {
        let mut outer = outer.to_owned();
        for child in self.children(node) {
            match (child.kind(), &self.children(child)[..]) {
                ("namespace_name", _) => outer = self.dotted(child) + "\\",
                ("namespace_use_group", _) => self.use_in_php(child, &outer),
                (_, [written, alias @ ..]) => {
                    let path = format!("{outer}{}", self.dotted(*written)).replace('\\', ".");
                    let alias = alias.last().map(|alias| self.word(*alias));
                    self.import_path(path.trim_start_matches('.'), ".", alias, child);
                }
                _ => {}
            }
        }
    }

    /// `outer` is the path before a group in braces, with its `::`.
    fn use_in_rust(&mut self, tree: SyntaxNode<'_>, outer: &str) {
        let mut waiting = vec![(tree, outer.to_owned())];
        while let Some((tree, outer)) = waiting.pop() {
            let inner = self.field(tree, &["path"]).map(|path| self.dotted(path));
            match tree.kind() {
                "use_list" => {
                    let items = self.children(tree).into_iter();
                    waiting.extend(items.map(|item| (item, outer.clone())));
                }
                "scoped_use_list" => {
                    let outer = format!("{outer}{}::", inner.unwrap_or_default());
                    waiting.extend(self.field(tree, &["list"]).map(|list| (list, outer)));
                }
                kind => {
                    let inner = inner.filter(|_| kind == "use_as_clause");
                    let path = outer + &inner.unwrap_or_else(|| self.dotted(tree));
                    let alias = self.field(tree, &["alias"]).map(|alias| self.word(alias));
                    self.import_path(path.trim_end_matches("::self"), "::", alias, tree);
                }
            }
        }
    }

    /// A declaration of the file's package, or a block that is a namespace or a module.
    pub fn namespace(&mut self, node: SyntaxNode<'_>) {
        let children = self.children(node);
        let is_name =
            |child: &&SyntaxNode<'_>| !matches!(child.kind(), "annotation" | "marker_annotation");
        let written = self
            .field(node, &["name"])
            .or(children.iter().find(is_name).copied());
        let body = self.field(node, &["body"]);
        let written = written.filter(|name| Some(*name) != body);
        let name = written
            .map(|name| self.dotted(name).replace('\\', "."))
            .unwrap_or_default();
        let is_module = matches!(node.kind(), "mod_item" | "internal_module");
        let Some(body) = body else {
            // Rust's `mod a;` only says that a file exists.
            if !is_module {
                self.symbols[SymbolId::FILE].name = name.into();
                for child in children.into_iter().filter(|child| Some(*child) != written) {
                    self.value(child);
                }
            }
            return;
        };
        let attributes = std::mem::take(&mut self.pending);
        let is_for_tests = attributes.iter().any(|attribute| {
            attribute.path == "cfg" && attribute.positional(0) == Some(&Expr::Name("test".into()))
        });
        if !is_for_tests {
            let kind = if is_module {
                SymbolKind::Module
            } else {
                SymbolKind::Namespace
            };
            let scope = self.symbols.declare(self.scope, &name, kind, Some(node));
            self.within_scope(scope, |walker| walker.value(body));
        }
    }

    pub fn export(&mut self, node: SyntaxNode<'_>) {
        let module = self
            .field(node, &["source"])
            .map(|module| self.dotted(module));
        let list = self
            .children(node)
            .into_iter()
            .find(|child| child.kind().contains("export"));
        match (list, &module, self.field(node, &["value"])) {
            (Some(list), ..) => self.export_list(list, module.as_deref()),
            (None, Some(module), _) => {
                self.note_export("*", imported(module, ""), node.line());
                self.import_all_of(module);
            }
            // An anonymous function is named after its file, as its importers most likely name it.
            (.., Some(whole)) if self.construct_of(whole) == Construct::Function => {
                let name = camel_case(path::stem(&self.file.file));
                self.function(whole, Some(&name));
                self.export_whole(Expr::Name(name.into()), node.line());
            }
            (.., Some(whole)) => {
                let name = Symbol::DEFAULT_EXPORT;
                let export =
                    self.symbols
                        .declare(self.scope, name, SymbolKind::Variable, Some(node));
                let value = self.within_scope(export, |walker| walker.value(whole));
                self.export_whole(value, node.line());
            }
            (.., None) => {
                self.values(node);
                let declared = self.field(node, &["declaration"]);
                let name = declared.and_then(|declared| self.field(declared, &["name"]));
                if let Some(name) =
                    name.filter(|_| node.children().any(|word| word.kind() == "default"))
                {
                    self.export_whole(Expr::Name(self.word(name)), node.line());
                }
            }
        }
    }

    /// `export {a as b}` or `export * as b`, perhaps from another module.
    fn export_list(&mut self, list: SyntaxNode<'_>, module: Option<&str>) {
        for item in self.children(list) {
            let name = self.word(self.field(item, &["name"]).unwrap_or(item));
            let exported = self
                .field(item, &["alias"])
                .map_or(name.clone(), |alias| self.word(alias));
            let meant = match module {
                Some(module) if list.kind() == "namespace_export" => imported(module, ""),
                Some(module) => imported(module, &name),
                None => Expr::Name(name.clone()),
            };
            self.note_export(&exported, meant.clone(), item.line());
            if module.is_some() || exported != name {
                self.alias_for(&exported, meant, item);
            }
        }
    }

    /// To the rules, an export is an assignment to `export.NAME`.
    fn note_export(&mut self, name: &str, value: Expr, line: usize) {
        let site = Site::named(&format!("export.{name}"), line).with_value(value);
        self.apply_assignment_rules(&site);
    }

    pub fn export_whole(&mut self, value: Expr, line: usize) {
        self.note_export(Symbol::DEFAULT_EXPORT, value.clone(), line);
        self.bind_variable(SymbolId::FILE, Symbol::DEFAULT_EXPORT, value, line);
    }
}

/// An empty name stands for the module itself.
fn imported(module: &str, name: &str) -> Expr {
    Expr::Imported {
        module: module.into(),
        name: name.into(),
    }
}

/// As `redis` is of `github.com/redis/go-redis/v9`, and `yaml` of `gopkg.in/yaml.v3`.
fn usual_package_name(module: &str) -> &str {
    let is_version = |part: &&str| {
        part.strip_prefix('v')
            .is_some_and(|n| n.parse::<u8>().is_ok())
    };
    let last = path::parts(module)
        .rfind(|part| !is_version(part))
        .unwrap_or(module);
    let name = last.split('.').next().unwrap_or(last);
    name.trim_start_matches("go-").trim_end_matches("-go")
}
