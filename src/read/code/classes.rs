//! Classes: their bases, and what they stand for.

use super::language::Construct;
use super::site::{Declared, Trigger};
use super::tree::SyntaxNode;
use super::walker::Walker;
use crate::facts::{Binding, Effect, Expr, Unit, Verb};
use crate::text::Text;

impl Walker<'_> {
    pub fn class(&mut self, node: SyntaxNode<'_>) {
        let Some(name_node) = self.field(node, &["name", "type"]) else {
            self.values(node);
            return;
        };
        let name = Text::from(self.type_site(name_node).name());
        let class = Declared {
            name: name.clone(),
            annotations: self.annotations(node),
            ..Declared::default()
        };
        self.module.defines.push(name.clone());
        // What is assigned in a class is a field, even if the class is in a function.
        let outer_functions = std::mem::take(&mut self.functions);
        self.classes.push(class.clone());
        for base in self.bases(node) {
            self.extend(base);
        }
        if let Some(value) = self.annotate(&class) {
            self.give(&self.own(), value, node.line());
        }
        self.parameters(node, &name);
        let rest = self
            .children(node)
            .into_iter()
            .filter(|child| *child != name_node && child.kind() != "primary_constructor");
        for child in rest.collect::<Vec<_>>() {
            if self.construct_of(child) == Construct::Other {
                self.value(child);
            }
        }
        if let Some((meaning, line)) = self
            .classes
            .last_mut()
            .and_then(|class| class.meaning.take())
        {
            self.state_meaning(&name, meaning, line);
        }
        self.classes.pop();
        self.functions = outer_functions;
    }

    /// A class that stands for a table gives it its schema.
    fn state_meaning(&mut self, class: &str, meaning: Expr, line: usize) {
        if let Expr::Handle(handle) = &meaning
            && handle.kind == "table"
            && handle.value.as_text().is_some()
        {
            self.effect(
                Effect::new(Unit::Owner, Verb::Defines, handle.value.clone()),
                line,
                None,
            );
        }
        self.bind("", class, meaning, line);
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
        bases
    }

    pub fn extend(&mut self, base: SyntaxNode<'_>) {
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
        let class = self.class_name();
        if let Some(value) = self.consult(Trigger::Extends, &site, None).value {
            self.give(&self.own(), value, site.line);
        }
        if let Some(class) = self.classes.last_mut() {
            class.annotations.push(site.clone());
            class.bases.push(site.name().into());
        }
        self.module.mentions.push(site.name().into());
        self.bind(
            &class,
            Binding::BASE,
            Expr::Name(site.name().into()),
            site.line,
        );
    }
}
