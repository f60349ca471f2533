//! Finds the lines that name a column.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::declared::{Declarations, FieldHolder};
use super::lookup::{accesses_in, cite, inner_value, stem};
use super::map::{ColumnUse, MatchStrength, Schema};
use super::schemas::table_key;
use crate::facts::{ColumnMention, Expr, Fact, FieldAccess, Language, Verb};
use crate::graph::{Basis, Citation, EdgeKind};
use crate::link::emit::EmittedNodes;
use crate::link::evaluate::{Analysis, ResolvedEffect};
use crate::link::parts::Part;
use crate::link::passes::LinkedSystem;
use crate::link::resolve::{FileId, Resolver, SymbolIndex, SymbolRef};
use crate::link::system::ComponentId;
use crate::text::{self, Text};

/// A column belongs to a query if it is at most this many lines below the query's start.
const MAX_QUERY_LINES: u32 = 100;

pub fn find<'f>(
    linked: &LinkedSystem<'_, 'f>,
    nodes: &EmittedNodes,
    declared: &Declarations<'f>,
    schemas: &[Schema],
) -> Vec<ColumnUse> {
    let mut tables: BTreeMap<ComponentId, HashMap<Text, &Text>> = BTreeMap::new();
    for usage in &linked.parts.uses {
        if let (Part::Table { name, .. }, EdgeKind::Reads | EdgeKind::Writes) =
            (&linked.parts.all[usage.part.0], &usage.kind)
        {
            tables
                .entry(usage.user)
                .or_default()
                .insert(table_key(name), &nodes.parts[usage.part.0].id);
        }
    }
    let mut known: HashMap<&Text, HashSet<&Text>> = HashMap::default();
    for schema in schemas {
        let standing = schema
            .tables
            .iter()
            .flat_map(|(table, columns)| columns.keys().map(move |column| (table, column)));
        let dropped = schema
            .dropped
            .keys()
            .filter_map(|(table, column)| Some((table, column.as_ref()?)));
        standing
            .chain(dropped)
            .for_each(|(table, column)| _ = known.entry(column).or_default().insert(table));
    }
    let mut columns = Vec::new();
    for (user, tables) in tables {
        let analysis = &linked.analyses[user.0];
        let models = models_of(analysis, declared.index);
        let by_stem = BTreeSet::from_iter(models.keys())
            .into_iter()
            .map(|&model| (stem(&declared.index.symbol(model).name), model))
            .collect();
        let finder = ColumnFinder {
            by_stem,
            user: &nodes.components[user.0].id,
            tables,
            known: &known,
            models,
            declared,
        };
        finder.add_all(analysis, linked, &mut columns);
    }
    columns
}

/// The table of each class that is a model.
fn models_of(analysis: &Analysis<'_>, index: &SymbolIndex<'_>) -> HashMap<SymbolRef, Text> {
    let models = analysis.effects_with(Verb::Defines).filter_map(|effect| {
        let class = effect
            .scope
            .filter(|&scope| index.symbol(scope).kind.is_type())?;
        Some((
            index.class_of(class),
            table_key(effect.targets.first()?.whole()?),
        ))
    });
    models.collect()
}

/// The columns that an effect's own SQL names.
pub fn named_by<'f>(
    effect: &ResolvedEffect<'f>,
    index: &SymbolIndex<'f>,
) -> impl Iterator<Item = (&'f Text, Citation)> {
    let file = index
        .file_at(&effect.place.file)
        .map(|file| index.file(file).facts);
    file.into_iter().flat_map(|facts| facts.iter()).filter_map(|(fact, place)| {
        let Fact::Queries(mention) = fact else { return None };
        let is_of_it = matches!(&mention.tables[..], [only] if effect.targets.iter().any(|target| target.text == *only));
        let is_in_it = (effect.place.line..effect.place.line + MAX_QUERY_LINES).contains(&place.line);
        (is_of_it && is_in_it).then(|| (&mention.name, Citation::of(place, Basis::Code, None)))
    })
}

/// Finds the columns that one service names.
struct ColumnFinder<'a, 'f> {
    user: &'a Text,
    /// The node of each table that it uses.
    tables: HashMap<Text, &'a Text>,
    /// The tables that have, or have had, each column.
    known: &'a HashMap<&'a Text, HashSet<&'a Text>>,
    models: HashMap<SymbolRef, Text>,
    /// The models, by what they are named after.
    by_stem: HashMap<Text, SymbolRef>,
    declared: &'a Declarations<'f>,
}

impl<'f> ColumnFinder<'_, 'f> {
    fn add_all(
        &self,
        analysis: &Analysis<'f>,
        linked: &LinkedSystem<'_, 'f>,
        all: &mut Vec<ColumnUse>,
    ) {
        let index = self.declared.index;
        let querying = analysis
            .effects
            .iter()
            .filter(|effect| matches!(effect.stated.verb, Verb::Reads | Verb::Writes));
        let querying = HashSet::from_iter(querying.map(|effect| &*effect.stated.place.file));
        for facts in linked
            .sources
            .iter()
            .filter(|facts| facts.file().is_some_and(|file| querying.contains(file)))
        {
            for (fact, place) in facts.iter() {
                if let Fact::Queries(mention) = fact {
                    all.extend(self.in_query(mention, Citation::of(place, facts.basis, None)));
                }
            }
        }
        for (&model, table) in &self.models {
            let fields = self
                .declared
                .own_fields(&FieldHolder::Type(model))
                .iter()
                .filter(|field| field.is_stored);
            all.extend(fields.filter_map(|field| {
                self.found(table, &field.name, field.cite(None), MatchStrength::Traced)
            }));
        }
        for &file in &analysis.files {
            for (access, place) in accesses_in(index, file) {
                let found = self.table_of(access, file);
                all.extend(found.and_then(|(table, strength)| {
                    self.found(
                        &table,
                        &access.name,
                        cite(index, file.symbol(access.scope), place),
                        strength,
                    )
                }));
            }
        }
    }

    fn found(
        &self,
        table: &Text,
        name: &Text,
        citation: Citation,
        strength: MatchStrength,
    ) -> Option<ColumnUse> {
        Some(ColumnUse {
            user: self.user.clone(),
            citation,
            table: (*self.tables.get(table)?).clone(),
            table_key: table.clone(),
            name: name.clone(),
            strength,
        })
    }

    /// In a query on several tables, a column belongs to the only one whose migrations have it.
    fn in_query(&self, mention: &ColumnMention, citation: Citation) -> Option<ColumnUse> {
        let mut tables = Vec::from_iter(mention.tables.iter().map(|table| table_key(table)));
        if tables.len() > 1 {
            let having = self.known.get(&text::squashed(&mention.name))?;
            tables.retain(|table| having.contains(table));
        }
        let [table] = &tables[..] else { return None };
        self.found(table, &mention.name, citation, MatchStrength::Traced)
    }

    /// The table of the model that a value is, comes from, or is named after.
    fn table_of(&self, access: &'f FieldAccess, file: FileId) -> Option<(Text, MatchStrength)> {
        let index = self.declared.index;
        let having = self.known.get(&text::squashed(&access.name))?;
        let mut start = &access.object;
        // Only a query's own arguments are of the model that it starts from.
        while let Some(inner) = inner_value(start).filter(|_| access.is_write) {
            start = inner;
        }
        if let Expr::Handle(handle) = start {
            return Some((table_key(handle.value.as_text()?), MatchStrength::Named))
                .filter(|_| access.is_write);
        }
        let classes = Resolver::new(index).objects_of(start, file.symbol(access.scope));
        let model = classes
            .symbols()
            .find_map(|class| Some((class, self.models.get(&class)?)));
        let named = || {
            self.models
                .get_key_value(self.by_stem.get(&stem(&access.holder))?)
        };
        let is_of_ruby = index.file(file).language() == Language::Ruby;
        let (class, table, strength) = match model {
            Some((class, table)) => (class, table, MatchStrength::Named),
            None => (is_of_ruby && classes.is_unknown())
                .then(named)?
                .map(|(class, table)| (*class, table, MatchStrength::Likely))?,
        };
        // A stored field is reported at its declaration in the model. Any other member is no
        // column.
        let has_member = Resolver::new(index)
            .inherited_member(class, &access.name)
            .symbols()
            .any(|member| {
                let fields = self
                    .declared
                    .own_fields(&FieldHolder::Type(index.parent(member)));
                !fields
                    .iter()
                    .any(|field| field.name == access.name && field.is_stored)
            });
        (having.contains(table) && !has_member).then(|| (table.clone(), strength))
    }
}
