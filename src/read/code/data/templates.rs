//! The members that the markup of a Vue, Svelte or Angular component reads.

use std::sync::LazyLock;

use regex::Regex;

use super::accesses::holder_in;
use super::is_a_field_name;
use crate::facts::{Expr, Facts, FieldAccess, SymbolId, has_markup};
use crate::problem::Place;
use crate::text::fixed_regex;

/// Only this many members of a chain are read.
const MAX_MEMBERS: usize = 8;

pub fn state_template_accesses(file: &Place, text: &str, facts: &mut Facts) {
    // The first forms are skipped. A text in inner quotes is most often the key of a translation.
    static CHAIN: LazyLock<Regex> = LazyLock::new(|| {
        let skipped = r#"(?s:<script.*?</script>|<style.*?</style>|<!--.*?-->)|'[\w.-]*'|\("[\w.-]*"|\s[a-z][\w]*="[\w./-]*""#;
        fixed_regex(&format!(
            r"{skipped}|(?<chain>[A-Za-z_$][\w$]*(?:(?:\(\)|\[\w*\])?[?!]?\.[A-Za-z_]\w*)+)(?<call>\()?"
        ))
    });
    if !has_markup(&file.file) {
        return;
    }
    let (mut line, mut counted) = (1, 0);
    for found in CHAIN.captures_iter(text) {
        let Some(chain) = found.name("chain") else {
            continue;
        };
        line += text[counted..chain.start()].matches('\n').count();
        counted = chain.start();
        let parts = chain.as_str().split('.').take(MAX_MEMBERS);
        let mut names =
            Vec::from_iter(parts.filter_map(|part| part.split(['(', '[', '?', '!']).next()));
        names.truncate(names.len() - usize::from(found.name("call").is_some()));
        state_chain(&names, &file.at(line, 0), facts);
    }
}

fn state_chain(names: &[&str], place: &Place, facts: &mut Facts) {
    let Some(&first) = names
        .first()
        .filter(|first| is_a_field_name(first.trim_start_matches('$')))
    else {
        return;
    };
    let mut object = Expr::Name(first.into());
    for (position, &name) in names
        .iter()
        .enumerate()
        .skip(1)
        .take_while(|(_, name)| is_a_field_name(name))
    {
        let holder = holder_in(&names[..position].join("."));
        facts.add(
            FieldAccess {
                scope: SymbolId::FILE,
                name: name.into(),
                object: object.clone(),
                holder,
                is_write: false,
            },
            place,
        );
        object = Expr::Member(object.into(), name.into());
    }
}
