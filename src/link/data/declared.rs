//! The fields that the files declare, by what has them.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::map::WireField;
use crate::facts::{Expr, Fact, Field, FieldKind, FieldOwner, SymbolKind};
use crate::graph::{Citation, EndpointShape, RPC_METHOD};
use crate::link::collect::Located;
use crate::link::passes::LinkedSystem;
use crate::link::resolve::{Resolver, SymbolIndex, SymbolRef};
use crate::text::{self, Text, path};

/// Anything that has fields: a type, a function's parameters or result, or a message of a contract.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FieldHolder {
    Type(SymbolRef),
    Parameters(SymbolRef),
    Result(SymbolRef),
    /// By its file and its name.
    Message(Arc<str>, Text),
    Request(Arc<str>, Text),
    Response(Arc<str>, Text),
}

/// A field, with its name on the wire if that is known, and its key.
struct SpelledField<'f> {
    holder: FieldHolder,
    field: Located<'f, Field>,
    spelled: Option<Text>,
    key: Text,
}

/// The declared fields of the whole repository, by their holders.
pub struct Declarations<'f> {
    pub index: &'f SymbolIndex<'f>,
    by_holder: HashMap<FieldHolder, Vec<Located<'f, Field>>>,
    /// The files that have a message of each name.
    messages: HashMap<&'f str, Vec<Arc<str>>>,
    /// The requests and responses that contracts give each endpoint or topic.
    operations: HashMap<String, Vec<FieldHolder>>,
}

impl<'f> Declarations<'f> {
    pub fn new(linked: &LinkedSystem<'_, 'f>) -> Self {
        let index = linked.call_graph.index;
        let mut all = Self {
            index,
            by_holder: HashMap::default(),
            messages: HashMap::default(),
            operations: HashMap::default(),
        };
        for facts in linked.sources {
            for (fact, place) in facts.iter() {
                if let Fact::Has(fact) = fact {
                    all.add(Located {
                        fact,
                        place,
                        basis: facts.basis,
                    });
                }
            }
        }
        all
    }

    fn add(&mut self, field: Located<'f, Field>) {
        let file = &field.place.file;
        let code = || self.index.file_at(file);
        let holder = match &field.fact.owner {
            FieldOwner::Type(id) => {
                code().map(|file| FieldHolder::Type(self.index.class_of(file.symbol(*id))))
            }
            FieldOwner::Parameters(id) => {
                code().map(|file| FieldHolder::Parameters(file.symbol(*id)))
            }
            FieldOwner::Result(id) => code().map(|file| FieldHolder::Result(file.symbol(*id))),
            FieldOwner::Message(name) => Some(FieldHolder::Message(file.clone(), name.clone())),
            FieldOwner::Request(name) => Some(FieldHolder::Request(file.clone(), name.clone())),
            FieldOwner::Response(name) => Some(FieldHolder::Response(file.clone(), name.clone())),
        };
        let Some(holder) = holder else { return };
        let fields = self.by_holder.entry(holder.clone()).or_default();
        fields.push(field);
        match &field.fact.owner {
            _ if fields.len() > 1 => {}
            FieldOwner::Message(name) => self.messages.entry(name).or_default().push(file.clone()),
            FieldOwner::Request(name) | FieldOwner::Response(name) => self
                .operations
                .entry(operation_key(name))
                .or_default()
                .push(holder),
            _ => {}
        }
    }

    pub fn own_fields(&self, holder: &FieldHolder) -> &[Located<'f, Field>] {
        self.by_holder.get(holder).map_or(&[], Vec::as_slice)
    }

    pub fn types(&self) -> impl Iterator<Item = SymbolRef> {
        self.by_holder.keys().filter_map(|holder| match holder {
            FieldHolder::Type(symbol) => Some(*symbol),
            _ => None,
        })
    }

    /// By the name of an endpoint or a topic.
    pub fn in_contracts(&self, part: &str) -> &[FieldHolder] {
        self.operations
            .get(&operation_key(part))
            .map_or(&[], Vec::as_slice)
    }

    /// The holder, its base classes and the types that it embeds.
    pub fn with_bases(&self, holder: &FieldHolder) -> Vec<FieldHolder> {
        let (mut all, mut next) = (vec![holder.clone()], 0);
        while let Some(current) = all.get(next).cloned() {
            let embedded = self
                .own_fields(&current)
                .iter()
                .filter(|field| field.name.is_empty());
            let mut bases =
                Vec::from_iter(embedded.flat_map(|field| self.types_of(field, &current)));
            if let FieldHolder::Type(class) = current {
                bases.extend(self.index.bases(class).symbols().map(FieldHolder::Type));
            }
            bases.retain(|base| !all.contains(base));
            all.extend(bases);
            next += 1;
        }
        all
    }

    /// With the inherited ones. A field overrides a base's field of the same name.
    pub fn fields(&self, holder: &FieldHolder) -> Vec<WireField> {
        let fields = self.spelled_fields(holder).into_iter().map(
            |SpelledField {
                 holder,
                 field,
                 spelled,
                 key,
             }| WireField {
                key,
                is_exact: spelled.is_some(),
                name: spelled.unwrap_or_else(|| field.name.clone()),
                kind: field.kind.or_else(|| {
                    self.is_an_object(&field, &holder)
                        .then_some(FieldKind::Object)
                }),
                is_required: field.is_required,
                number: field.number,
                citation: Citation::of(field.place, field.basis, None),
            },
        );
        fields.collect()
    }

    /// The keys of those.
    pub fn field_keys(&self, holder: &FieldHolder) -> impl Iterator<Item = Text> + use<'f> {
        self.spelled_fields(holder)
            .into_iter()
            .map(|field| field.key)
    }

    fn spelled_fields(&self, holder: &FieldHolder) -> Vec<SpelledField<'f>> {
        let holders = self.with_bases(holder);
        let policy = holders.iter().find_map(|holder| match holder {
            FieldHolder::Type(class) => self.index.symbol(*class).naming,
            _ => None,
        });
        let (mut all, mut seen) = (Vec::new(), HashSet::default());
        for holder in holders {
            for &field in self
                .own_fields(&holder)
                .iter()
                .filter(|field| !field.name.is_empty())
            {
                let spelled = field
                    .wire_name
                    .clone()
                    .or_else(|| Some(policy?.spell(&field.name)));
                let key = match spelled.as_ref().unwrap_or(&field.name) {
                    name if name == Field::REST => name.clone(),
                    name => text::squashed(name),
                };
                if seen.insert(key.clone()) {
                    all.push(SpelledField {
                        holder: holder.clone(),
                        field,
                        spelled,
                        key,
                    });
                }
            }
        }
        all
    }

    /// A generic type, such as a page of things, is of no plain kind.
    fn is_an_object(&self, field: &Located<'f, Field>, holder: &FieldHolder) -> bool {
        matches!(field.types, Some(Expr::Name(_) | Expr::Imported { .. }))
            && self
                .types_of(field, holder)
                .iter()
                .any(|inner| self.own_fields(inner).len() > 1)
    }

    pub fn types_of(&self, field: &Located<'f, Field>, holder: &FieldHolder) -> Vec<FieldHolder> {
        let Some(types) = &field.fact.types else {
            return Vec::new();
        };
        match (holder, types) {
            (
                FieldHolder::Type(scope)
                | FieldHolder::Parameters(scope)
                | FieldHolder::Result(scope),
                _,
            ) => self.classes_in(types, self.index.parent(*scope)),
            (
                FieldHolder::Message(file, _)
                | FieldHolder::Request(file, _)
                | FieldHolder::Response(file, _),
                Expr::Name(name),
            ) => {
                let files = self.messages.get(name.as_str()).into_iter().flatten();
                let nearest =
                    files.max_by_key(|other| (*other == file, path::shared_depth(other, file)));
                Vec::from_iter(nearest.map(|file| FieldHolder::Message(file.clone(), name.clone())))
            }
            _ => Vec::new(),
        }
    }

    /// All the classes and schemas that a type names, its arguments too.
    pub fn classes_in(&self, written: &'f Expr, scope: SymbolRef) -> Vec<FieldHolder> {
        if let Expr::FirstOf(all) | Expr::Either(all) = written {
            return all
                .iter()
                .flat_map(|one| self.classes_in(one, scope))
                .collect();
        }
        let named = Resolver::new(self.index).resolve(written, scope);
        named
            .symbols()
            .filter_map(|symbol| self.as_type(symbol))
            .collect()
    }

    pub fn as_type(&self, symbol: SymbolRef) -> Option<FieldHolder> {
        let symbol = match self.index.symbol(symbol).kind {
            SymbolKind::Constructor => self.index.parent(symbol),
            _ => symbol,
        };
        let holder = FieldHolder::Type(self.index.class_of(symbol));
        (self.index.symbol(symbol).kind.is_type() || self.by_holder.contains_key(&holder))
            .then_some(holder)
    }

    pub fn name_of(&self, holder: &FieldHolder) -> Text {
        match holder {
            FieldHolder::Type(symbol) if self.index.symbol(*symbol).kind.is_type() => {
                self.index.symbol(*symbol).name.clone()
            }
            FieldHolder::Type(symbol)
            | FieldHolder::Parameters(symbol)
            | FieldHolder::Result(symbol) => {
                let file = self.index.file(symbol.file);
                let around = file.scopes_around(symbol.id).map(|id| file.symbol(id));
                let named = around.filter(|scope| {
                    !matches!(scope.kind, SymbolKind::Module | SymbolKind::Namespace)
                        && !scope.name.is_empty()
                });
                let mut names = Vec::from_iter(named.map(|scope| scope.name.as_str()).take(2));
                names.reverse();
                names.join(".").into()
            }
            FieldHolder::Message(_, name)
            | FieldHolder::Request(_, name)
            | FieldHolder::Response(_, name) => name.clone(),
        }
    }

    pub fn file_of<'h>(&'h self, holder: &'h FieldHolder) -> &'h str {
        match holder {
            FieldHolder::Type(symbol)
            | FieldHolder::Parameters(symbol)
            | FieldHolder::Result(symbol) => self.index.file(symbol.file).path,
            FieldHolder::Message(file, _)
            | FieldHolder::Request(file, _)
            | FieldHolder::Response(file, _) => file,
        }
    }
}

/// What the spellings of one endpoint have in common.
fn operation_key(name: &str) -> String {
    match name.split_once(' ') {
        Some((method, path)) if method != RPC_METHOD => {
            format!("{:?}", EndpointShape::new(Some(method), path))
        }
        _ => name.to_owned(),
    }
}
