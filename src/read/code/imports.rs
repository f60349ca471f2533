//! What a file imports and exports.

use super::language::{Construct, Language};
use super::rules::camel_case;
use super::tree::SyntaxNode;
use super::walker::Walker;
use crate::facts::{Binding, Expr};
use crate::text::{Text, path};

impl Walker<'_> {
    pub fn import(&mut self, node: SyntaxNode<'_>) {
        if self.grammar.language == Language::CSharp {
            return self.using(node);
        }
        let module = self.field(node, &["source", "module_name"]);
        let mut waiting = self.children(node);
        waiting.retain(|child| Some(*child) != module);
        let module = module.map(|module| Text::from(self.source(module).trim_matches(['"', '\''])));
        self.module.imports.extend(module.clone());
        while let Some(item) = waiting.pop() {
            if matches!(item.kind(), "import_clause" | "named_imports") {
                waiting.extend(self.children(item));
                continue;
            }
            let written = self
                .field(item, &["name"])
                .or(item
                    .named_child(0)
                    .filter(|_| item.kind() == "namespace_import"))
                .unwrap_or(item);
            let local = self.word(self.field(item, &["alias"]).unwrap_or(written));
            let is_whole =
                self.grammar.language == Language::JavaScript && item.kind() != "import_specifier";
            let value = match &module {
                Some(module) if is_whole => Expr::Imported {
                    module: module.clone(),
                    name: Text::default(),
                },
                Some(module) => Expr::Imported {
                    module: module.clone(),
                    name: self.word(written),
                },
                None => Expr::Imported {
                    module: self.word(written),
                    name: Text::default(),
                },
            };
            self.module
                .imports
                .extend(module.is_none().then(|| self.word(written)));
            self.module.mentions.push(self.word(written));
            if module.is_none() {
                self.packages.insert(local.clone());
            }
            self.globals.insert(local, value);
        }
    }

    /// Of C#'s directives, only `using Short = Long.Name` gives a name a meaning.
    fn using(&mut self, node: SyntaxNode<'_>) {
        if let [alias, meant] = self.children(node)[..]
            && let Some((module, name)) = self.source(meant).rsplit_once('.')
        {
            let value = Expr::Imported {
                module: module.into(),
                name: name.into(),
            };
            self.module.mentions.push(name.into());
            self.globals.insert(self.word(alias), value);
        }
    }

    /// Go's import of a package, perhaps under a name of its own.
    pub fn import_package(&mut self, node: SyntaxNode<'_>) {
        if let Some(name) = self.field(node, &["name", "path"]) {
            self.packages.insert(path::name(&self.word(name)).into());
        }
        let alias = self.field(node, &["name"]);
        if let Some((alias, module)) = alias.zip(self.field(node, &["path"])) {
            let package = Expr::Imported {
                module: self.word(module),
                name: Text::default(),
            };
            self.globals.insert(self.word(alias), package);
        }
    }

    pub fn export(&mut self, node: SyntaxNode<'_>) {
        if let Some(module) = self.field(node, &["source"]) {
            return self
                .module
                .imports
                .push(self.source(module).trim_matches(['"', '\'']).into());
        }
        match self.field(node, &["value"]) {
            // Its importers are likely to call a function without a name as its file is called.
            Some(whole) if self.construct_of(whole) == Construct::Function => {
                let name = camel_case(path::stem(&self.file.file));
                self.function(whole, Some(&name));
                self.export_whole(Expr::Name(name.into()), node.line());
            }
            Some(whole) => {
                let value = self.value(whole);
                self.export_whole(value, node.line());
            }
            None => {
                self.values(node);
                let name = self
                    .field(node, &["declaration"])
                    .and_then(|declared| self.field(declared, &["name"]));
                if let Some(name) = name.filter(|_| self.source(node).starts_with("export default"))
                {
                    self.export_whole(Expr::Name(self.word(name)), node.line());
                }
            }
        }
    }

    /// What a file exports as a whole has its fields under their own names too.
    pub fn export_whole(&mut self, value: Expr, line: usize) {
        if let Expr::Record(fields) = &value {
            for (name, field) in fields
                .iter()
                .filter(|(name, field)| *field != Expr::Name(name.clone()))
            {
                self.bind("", name, field.clone(), line);
            }
        }
        self.bind("", Binding::DEFAULT_EXPORT, value, line);
    }
}
