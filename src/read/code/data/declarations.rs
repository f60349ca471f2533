//! The fields of classes, structs and schemas, and the parameters of functions.

use super::{is_a_field_name, spelling};
use crate::facts::{Expr, Field, FieldOwner, Language, SymbolId};
use crate::read::code::language::Construct;
use crate::read::code::sift;
use crate::read::code::site::Site;
use crate::read::code::tree::SyntaxNode;
use crate::read::code::walker::Walker;
use crate::text::{Text, is_among};

/// The kinds of node that declare a field, and those that hold them.
const MEMBERS: &str = "field_declaration property_declaration public_field_definition property_signature \
    class_parameter parameter formal_parameter assignment";
const BODIES: &str = "class_body interface_body declaration_list field_declaration_list struct_type block \
    expression_statement object_type primary_constructor class_parameters parameter_list formal_parameters";
/// The calls whose record is a schema, as in zod, Joi and TypeBox.
const SCHEMA_CALLS: &str = "object Object strictObject";
/// Only this much of a declaration is searched for attributes.
const MAX_BYTES: usize = 2_000;

impl Walker<'_> {
    pub fn state_fields(&mut self, class: SyntaxNode<'_>, symbol: SymbolId) {
        let header = self.with_attributes(class);
        self.symbols[symbol].naming = spelling::policy_in(&header);
        let mut waiting = self.children(class);
        waiting.reverse();
        while let Some(node) = waiting.pop() {
            if is_among(node.kind(), MEMBERS) {
                self.state_member(node, symbol, &header);
            } else if is_among(node.kind(), BODIES) {
                waiting.extend(self.children(node).into_iter().rev());
            } else if node.kind() == "class_definition" {
                self.state_listed_fields(node, symbol);
            }
        }
    }

    fn state_member(&mut self, member: SyntaxNode<'_>, class: SymbolId, header: &str) {
        let language = self.grammar.language;
        let declaration = self.with_attributes(member);
        let Some((name, written_type)) = self.name_and_type(member) else {
            return;
        };
        let value = self.field(member, &["right", "value"]);
        let is_a_field = match language {
            Language::Go => name.starts_with(char::is_uppercase),
            Language::Python => {
                let is_made =
                    value.is_some_and(|value| self.construct_of(value) == Construct::Call);
                (written_type.is_some() || is_made)
                    && !name.starts_with('_')
                    && !is_among(&name, "model_config objects queryset")
            }
            _ => !written_type.is_some_and(|written| self.source(written).contains("=>")),
        };
        if !is_a_field || !is_a_field_name(&name) || spelling::is_hidden(&declaration, language) {
            return;
        }
        let described = written_type.or(value);
        let has_default = value.is_some() || member.children().any(|child| child.kind() == "=");
        let is_flattened = declaration.contains("serde(flatten");
        let field = Field {
            wire_name: spelling::alias_in(&declaration),
            kind: described.and_then(|node| spelling::kind_of(self.source(node))),
            is_required: spelling::is_required(&declaration, language, has_default)
                && !spelling::has_defaults_for_all(header),
            is_stored: !spelling::is_mapped_apart(&declaration),
            types: described.and_then(|node| self.classes_named_by(node)),
            ..Field::new(
                FieldOwner::Type(class),
                if is_flattened { "" } else { &name },
            )
        };
        let line = self
            .field(member, &["name"])
            .or(written_type)
            .unwrap_or(member)
            .line();
        self.facts.add(field, &self.place(line));
    }

    fn name_and_type<'t>(&self, member: SyntaxNode<'t>) -> Option<(Text, Option<SyntaxNode<'t>>)> {
        let declaration = self
            .child_that_is(member, Construct::Declaration)
            .unwrap_or(member);
        let declarator = self
            .child_that_is(declaration, Construct::Declarator)
            .unwrap_or(declaration);
        let name = self
            .field(declarator, &["name", "left"])
            .or_else(|| self.child_that_is(declarator, Construct::Name))?;
        let unnamed = || {
            self.children(declaration)
                .into_iter()
                .find(|child| child.kind().ends_with("_type"))
        };
        Some((
            self.word(name),
            self.field(declaration, &["type"]).or_else(unnamed),
        ))
    }

    /// The start of a declaration, with the attributes that Rust puts before it.
    fn with_attributes(&self, node: SyntaxNode<'_>) -> String {
        let before = |node: &SyntaxNode<'_>| {
            self.source(*node).starts_with("#[") || node.construct() == Construct::Ignored
        };
        let is_rust = self.grammar.language == Language::Rust;
        let earlier = std::iter::successors(Some(node), |node| {
            is_rust.then(|| node.prev_named_sibling())?.filter(before)
        });
        let mut parts =
            Vec::from_iter(earlier.filter(|part| part.construct() != Construct::Ignored));
        parts.reverse();
        let texts = parts.into_iter().map(|part| self.source(part));
        Vec::from_iter(texts.map(|text| &text[..text.floor_char_boundary(MAX_BYTES)])).join("\n")
    }

    /// REST framework's and marshmallow's `class Meta`, which lists the fields or takes a model's.
    fn state_listed_fields(&mut self, meta: SyntaxNode<'_>, class: SymbolId) {
        let statements = self
            .field(meta, &["body"])
            .map(|body| self.children(body))
            .unwrap_or_default();
        let options = statements.into_iter().filter_map(|statement| {
            let assignment = statement.named_child(0)?;
            Some((
                self.word(assignment.field("left")?),
                assignment.field("right")?,
            ))
        });
        let options = Vec::from_iter(options);
        let option = |key: &str| {
            options
                .iter()
                .find(|(name, _)| name == key)
                .map(|(_, value)| *value)
        };
        match option("fields").filter(|fields| self.construct_of(*fields) != Construct::String) {
            Some(fields) => self.state_named_fields(fields, class),
            None => {
                let types = option("model").and_then(|model| self.classes_named_by(model));
                let model = types.is_some().then(|| Field {
                    types,
                    ..Field::new(FieldOwner::Type(class), "")
                });
                model
                    .into_iter()
                    .for_each(|field| self.facts.add(field, &self.place(meta.line())));
            }
        }
    }

    fn state_named_fields(&mut self, list: SyntaxNode<'_>, class: SymbolId) {
        let mut waiting = vec![list];
        while let Some(node) = waiting.pop() {
            let name = self.word(node);
            if self.construct_of(node) != Construct::String {
                waiting.extend(self.children(node).into_iter().rev());
            } else if is_a_field_name(&name) {
                self.facts.add(
                    Field::new(FieldOwner::Type(class), &name),
                    &self.place(node.line()),
                );
            }
        }
    }

    /// Ruby's serializers name their fields in a call.
    pub fn note_serializer_call(&mut self, call: SyntaxNode<'_>, site: &Site) {
        let class = self
            .class_symbol()
            .filter(|_| self.functions.is_empty() && self.grammar.language == Language::Ruby);
        if let Some((class, arguments)) = class.zip(call.field("arguments"))
            && is_among(&site.path, "attributes attribute fields")
        {
            self.state_named_fields(arguments, class);
        }
    }

    /// A record that is given to a schema's builder has a key for each field.
    pub fn note_schema(&mut self, record: SyntaxNode<'_>) {
        if !self
            .within
            .last()
            .is_some_and(|call| is_among(call.name(), SCHEMA_CALLS) && call.path.contains('.'))
        {
            return;
        }
        for entry in self.children(record) {
            let Some((key, value)) = entry.field("key").zip(entry.field("value")) else {
                continue;
            };
            let (name, schema) = (self.word(key), self.source(value));
            if is_a_field_name(&name) {
                let root = self.path_of(value);
                let root = root.split('.').next().map(|root| self.variable(root));
                let field = Field {
                    kind: spelling::kind_of(schema),
                    is_required: spelling::is_required_by_schema(schema),
                    types: root
                        .map(|root| sift::without_arguments(&root))
                        .filter(sift::may_name_a_symbol),
                    ..Field::new(FieldOwner::Type(self.scope), &name)
                };
                self.facts.add(field, &self.place(key.line()));
            }
        }
    }

    /// A typed parameter may be a request's body, and one of Python's or Ruby's a job's argument.
    pub fn state_parameter(
        &mut self,
        node: SyntaxNode<'_>,
        name: &str,
        written_type: Option<SyntaxNode<'_>>,
    ) {
        let types = written_type.and_then(|written| self.classes_named_by(written));
        let is_by_name = matches!(self.grammar.language, Language::Python | Language::Ruby);
        if types.is_none() && !is_by_name {
            return;
        }
        let name = if self.source(node).starts_with('*') {
            Field::REST
        } else {
            name
        };
        let field = Field {
            kind: written_type.and_then(|written| spelling::kind_of(self.source(written))),
            is_required: name != Field::REST && node.field("value").is_none(),
            types,
            ..Field::new(FieldOwner::Parameters(self.scope), name)
        };
        self.facts.add(field, &self.place(node.line()));
    }

    fn classes_named_by(&self, written: SyntaxNode<'_>) -> Option<Expr> {
        Some(self.classes_in_type(written)).filter(sift::may_name_a_symbol)
    }
}
