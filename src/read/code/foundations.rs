//! Has the project's own subclasses, re-exports and annotations count as what they are built on.
//! One file cannot show that, so the linker works it out, and the file is read again with the answer.

use super::site::Site;
use super::walker::Walker;
use crate::facts::{Argument, Expr, Foundation, NameRole, Relation};

impl Walker<'_> {
    pub fn foundations_of(&mut self, name: Option<&Expr>, role: NameRole) -> &[Foundation] {
        let Some(name) = name.filter(|name| name.is_a_dotted_name()) else {
            return &[];
        };
        let summary = &mut self.symbols.summary;
        summary.foundation_uses.note(name, role);
        let found = summary.foundations.iter().find(|(other, _)| other == name);
        found.map_or(&[], |(_, foundations)| foundations)
    }

    /// What a class gets from a base of the project's own, each with whether it is a base too.
    pub fn inherited_through(&mut self, base: &Site) -> Vec<(Site, bool)> {
        let foundations = self
            .foundations_of(base.callee.as_ref(), NameRole::Declaring)
            .iter();
        let sites = foundations.map(|foundation| {
            let site = Site {
                arguments: foundation.arguments.clone(),
                types: base.types.clone(),
                is_inherited: foundation.relation != Relation::Is,
                ..Site::named(&foundation.path, base.line)
            };
            (site, foundation.relation != Relation::IsAnnotatedWith)
        });
        sites.collect()
    }

    /// The annotations of libraries that one of the project's own stands for.
    pub fn meta_annotations(&mut self, annotation: &Site) -> Vec<Site> {
        let foundations = self
            .foundations_of(annotation.callee.as_ref(), NameRole::Declaring)
            .iter();
        let sites = foundations.map(|foundation| {
            // C# leaves out the ending of an attribute's class.
            let path = foundation
                .path
                .strip_suffix("Attribute")
                .unwrap_or(&foundation.path);
            Site {
                arguments: arguments_for(foundation, annotation),
                ..Site::named(path, annotation.line)
            }
        });
        sites.collect()
    }
}

/// A decorator passes on its parameters. An annotation's own arguments come before the fixed ones.
fn arguments_for(foundation: &Foundation, annotation: &Site) -> Vec<Argument> {
    let is_parameter = |part: &Expr| matches!(part, Expr::Parameter(_));
    let fixed = &foundation.arguments;
    if !fixed
        .iter()
        .any(|argument| argument.value.has_part(is_parameter))
    {
        return [&annotation.arguments[..], fixed].concat();
    }
    let filled = fixed.iter().map(|argument| Argument {
        name: argument.name.clone(),
        value: with_arguments(&argument.value, annotation),
    });
    filled.collect()
}

fn with_arguments(value: &Expr, call: &Site) -> Expr {
    match value {
        Expr::Parameter(parameter) => {
            let by_position = || call.positional(parameter.position?.into());
            let given = call.keyword(&parameter.name).or_else(by_position);
            given.cloned().unwrap_or_else(|| Expr::text(""))
        }
        Expr::Join(parts) => Expr::join(parts.iter().map(|part| with_arguments(part, call))),
        other => other.clone(),
    }
}
