//! Reads class declarations: their bases, their annotations, and the values that rules give them.

use super::language::{Construct, Language};
use super::sift;
use super::site::{Declared, Site, Trigger};
use super::tree::SyntaxNode;
use super::types::outermost;
use super::walker::Walker;
use crate::facts::{Annotation, Effect, Expr, SymbolId, SymbolKind, Unit, Verb};
use crate::text::Text;

impl Walker<'_> {
    pub fn class(&mut self, node: SyntaxNode<'_>) {
        let Some(name_node) = self.field(node, &["name", "type"]) else {
            self.values(node);
            return;
        };
        let name = Text::from(self.type_site(name_node).name());
        let annotations = self.annotations(node);
        let symbol = self.declare_class(node, name_node, &name);
        let class = Declared {
            name,
            annotations,
            symbol: Some(symbol),
            ..Declared::default()
        };
        // What is assigned in a class is a field, even if the class is in a function.
        let outer_functions = std::mem::take(&mut self.functions);
        self.classes.push(class.clone());
        self.within_scope(symbol, |walker| walker.class_body(node, name_node, &class));
        self.state_fields(node, symbol);
        self.classes.pop();
        self.functions = outer_functions;
    }

    fn declare_class(
        &mut self,
        node: SyntaxNode<'_>,
        name_node: SyntaxNode<'_>,
        name: &str,
    ) -> SymbolId {
        let is_interface = ["interface", "trait_item"]
            .iter()
            .any(|word| node.kind().contains(word))
            || self
                .field(node, &["type"])
                .is_some_and(|body| body.kind() == "interface_type");
        let kind = match node.kind() {
            "impl_item" => SymbolKind::Extension,
            _ if is_interface => SymbolKind::Interface,
            _ => SymbolKind::Class,
        };
        // Ruby's `class A::B` declares `B` in `A`.
        let mut parent = self.scope;
        if let Some((outer, _)) = self.source(name_node).rsplit_once("::")
            && self.grammar.language == Language::Ruby
        {
            let outer = outer.trim_start_matches(':').replace("::", ".");
            parent = self
                .symbols
                .declare(parent, &outer, SymbolKind::Namespace, None);
        }
        let symbol = self.symbols.declare(parent, name, kind, Some(node));
        if kind == SymbolKind::Extension {
            let target = self.type_of(name_node);
            self.symbols[symbol].details_mut().declared_type = Some(outermost(&target).clone());
        }
        symbol
    }

    fn class_body(&mut self, node: SyntaxNode<'_>, name_node: SyntaxNode<'_>, class: &Declared) {
        self.keep_annotations(&class.annotations);
        for base in self.bases(node) {
            self.extend(base);
        }
        if let Some(value) = self.annotate(class) {
            self.bind_named(&self.this(), value, node.line());
        }
        self.parameters(node, true);
        self.construct_bases_in_header(node);
        for child in self.children(node) {
            let is_header = child == name_node || child.kind() == "primary_constructor";
            if !is_header && self.construct_of(child) == Construct::Other {
                self.value(child);
            }
        }
        let meaning = self
            .classes
            .last_mut()
            .and_then(|class| class.meaning.take());
        if let Some((meaning, line)) = meaning {
            self.state_class_value(meaning, line);
        }
    }

    /// For the classes that extend this one, and the declarations that it annotates.
    fn keep_annotations(&mut self, annotations: &[Site]) {
        self.refer_to_annotations(annotations);
        let kept = annotations.iter().filter_map(|site| {
            Some(Annotation {
                name: sift::without_arguments(site.callee.as_ref()?),
                arguments: sift::without_secrets(&site.arguments),
            })
        });
        self.symbols[self.scope].details_mut().annotations = kept.collect();
    }

    /// Kotlin and C# give a base its arguments where they name it.
    pub fn construct_bases_in_header(&mut self, declaration: SyntaxNode<'_>) {
        let mut waiting = self.children(declaration);
        waiting.retain(|child| {
            self.construct_of(*child) == Construct::Bases
                || child.kind() == "constructor_initializer"
        });
        while let Some(node) = waiting.pop() {
            if self.construct_of(node) != Construct::Arguments {
                waiting.extend(self.children(node));
                continue;
            }
            let arguments = self
                .children(node)
                .into_iter()
                .map(|child| self.argument(child));
            let call = Site {
                arguments: arguments.collect(),
                ..Site::named("", node.line())
            };
            self.construct_bases(&call);
        }
    }

    /// A class that stands for a table gives it its schema.
    fn state_class_value(&mut self, meaning: Expr, line: usize) {
        if let Expr::Handle(handle) = &meaning
            && handle.kind == "table"
            && handle.value.is_certain()
        {
            let definition = Effect::new(Unit::Owner, Verb::Defines, handle.value.clone());
            self.state(definition, line, None);
        }
        self.bind(self.scope, meaning, line);
    }

    fn bases<'t>(&self, class: SyntaxNode<'t>) -> Vec<SyntaxNode<'t>> {
        let mut waiting: Vec<SyntaxNode<'t>> = self
            .children(class)
            .into_iter()
            .filter(|child| self.construct_of(*child) == Construct::Bases)
            .collect();
        waiting.extend(self.field(class, &["superclass", "trait"]));
        waiting.extend(
            self.field(class, &["superclasses"])
                .into_iter()
                .flat_map(|list| self.children(list)),
        );
        let mut bases = Vec::new();
        while let Some(node) = waiting.pop() {
            match self.construct_of(node) {
                Construct::Bases => waiting.extend(self.children(node)),
                _ if node.kind().starts_with("type_argument")
                    || self.construct_of(node) == Construct::Arguments => {}
                _ => bases.push(node),
            }
        }
        // Go's interfaces embed others.
        let elements = self
            .field(class, &["type"])
            .into_iter()
            .flat_map(|body| self.children(body));
        bases.extend(elements.filter(|element| element.kind() == "type_elem"));
        bases.sort_by_key(|base| base.start());
        bases
    }

    pub fn extend(&mut self, base: SyntaxNode<'_>) {
        // Python gives a generic base its arguments in brackets.
        let base = base
            .field("value")
            .filter(|_| base.kind() == "subscript")
            .unwrap_or(base);
        let mut site = self.type_site(base);
        // TypeScript puts the arguments beside the base, and Python has `table=True` as one.
        if let Some(list) = base
            .next_named_sibling()
            .filter(|next| next.kind() == "type_arguments")
        {
            site.types = self
                .children(list)
                .into_iter()
                .map(|argument| self.type_site(argument).name().into())
                .collect();
        } else if self.construct_of(base) == Construct::Pair {
            site.path = self.source(base).replace(' ', "");
        }
        if self.construct_of(base) != Construct::Pair {
            site.callee =
                Some(outermost(&self.type_of(base)).clone()).filter(|name| !name.is_unknown());
        }
        // The base that is written here comes last, so that its value overrides inherited ones.
        let inherited = self.inherited_through(&site);
        let bases = inherited.iter().filter(|(_, is_base)| *is_base);
        for base in bases.map(|(base, _)| base).chain([&site]) {
            if let Some(value) = self.apply_rules(Trigger::Extends, base, None).value {
                self.bind_named(&self.this(), value, site.line);
            }
        }
        let Some(class) = self.classes.last_mut() else {
            return;
        };
        class.annotations.push(site.clone());
        class
            .annotations
            .extend(inherited.into_iter().map(|(site, _)| site));
        if let Some((symbol, name)) = class.symbol.zip(site.callee.clone()) {
            class.bases.push(site);
            self.symbols[symbol].details_mut().bases.push(name);
        }
    }
}
