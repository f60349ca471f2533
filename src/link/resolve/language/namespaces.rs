//! What Java, Kotlin, C#, PHP and Ruby share: a class is known by its dotted name, in whichever
//! file it is.

use crate::link::resolve::{Definition, Resolution, Resolver, SymbolRef};
use crate::text;

/// A dotted name from the root.
pub fn at_path<'f>(resolver: &Resolver<'_, 'f>, path: &str, user: SymbolRef) -> Resolution<'f> {
    let root = Resolution::of(Definition::Namespace("".into()));
    let parts = path.split('.').filter(|part| !part.is_empty());
    parts.fold(root, |outer, name| resolver.members(outer, name, user))
}

/// A class or an inner namespace, or else something of a library's.
pub fn member<'f>(
    resolver: &Resolver<'_, 'f>,
    namespace: &str,
    name: &str,
    user: SymbolRef,
) -> Resolution<'f> {
    inside(resolver, namespace, name, user)
        .or_else(|| Resolution::external(&joined(namespace, name)))
}

/// As [`member`], if the repository has it.
pub fn inside<'f>(
    resolver: &Resolver<'_, 'f>,
    namespace: &str,
    name: &str,
    user: SymbolRef,
) -> Resolution<'f> {
    let index = resolver.index;
    let declared = index.declared(name, user.file, |other| other == namespace);
    let is_guess = declared.is_guess;
    resolver
        .through_aliases(declared.symbols())
        .guessed_if(is_guess)
        .or_else(|| {
            let inner = joined(namespace, name);
            match index.has_namespace(index.file(user.file).language(), &inner) {
                true => Resolution::of(Definition::Namespace(inner.into())),
                false => Resolution::default(),
            }
        })
}

/// A name in any of the namespaces that are imported whole, or in a class whose static members are.
pub fn through_globs<'g, 'f>(
    resolver: &Resolver<'_, 'f>,
    globs: impl Iterator<Item = &'g str> + Clone,
    name: &str,
    user: SymbolRef,
) -> Resolution<'f> {
    let index = resolver.index;
    let declared = index.declared(name, user.file, |namespace| {
        globs.clone().any(|glob| glob == namespace)
    });
    declared.or_else(|| {
        let classes = globs.filter_map(|glob| glob.rsplit_once('.'));
        let classes = classes
            .map(|(namespace, class)| index.declared(class, user.file, |other| other == namespace));
        resolver
            .members(classes.collect(), name, user)
            .in_repository()
    })
}

/// A package's own classes come before those that are imported whole, and then a name may start a
/// dotted one.
pub fn in_jvm_file<'f>(
    resolver: &Resolver<'_, 'f>,
    scope: SymbolRef,
    name: &str,
) -> Resolution<'f> {
    if scope != scope.file.root() {
        return Resolution::default();
    }
    let package = &resolver.index.symbol(scope).name;
    (resolver
        .index
        .declared(name, scope.file, |other| other == package))
    .or_else(|| through_globs(resolver, resolver.globs_of(scope), name, scope))
    .or_else(|| inside(resolver, "", name, scope))
}

/// On the JVM, `url` and `getUrl` stand for each other, even where a tool writes one of them.
pub fn bean_property<'f>(
    resolver: &Resolver<'_, 'f>,
    class: SymbolRef,
    name: &str,
) -> Resolution<'f> {
    let other = match text::field_of_getter(name) {
        Some(field) => field,
        // Beside `getLine()`, `Line` is still the class.
        None if name.starts_with(char::is_uppercase) => return Resolution::default(),
        None => format!("get{}", text::capitalised(name)).into(),
    };
    let index = resolver.index;
    let is_a_method = |member: &SymbolRef| index.symbol(*member).kind.is_callable();
    let has_method = index.own_members(class, name).iter().any(is_a_method);
    Resolution::of_symbols(
        index
            .own_members(class, &other)
            .into_iter()
            .filter(|_| !has_method),
    )
}

fn joined(namespace: &str, name: &str) -> String {
    match namespace {
        "" => name.to_owned(),
        _ => [namespace, name].join("."),
    }
}
