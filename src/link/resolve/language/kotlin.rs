//! Kotlin: Java's packages, with functions at the top of a file and extension functions.

use super::{NameRules, namespaces};
use crate::link::resolve::{Resolution, Resolver, SymbolRef};

/// The rules of Kotlin.
pub struct Kotlin;

impl NameRules for Kotlin {
    fn in_scope<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        scope: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        // An extension function sees the members of the type that it is for.
        let symbol = resolver.index.symbol(scope);
        let extended = symbol.bases().first().filter(|_| symbol.kind.is_callable());
        let Some(extended) = extended else {
            return namespaces::in_jvm_file(resolver, scope, name);
        };
        let classes = resolver.objects_of(extended, resolver.index.parent(scope));
        resolver.members(classes, name, scope).in_repository()
    }

    fn in_class<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        class: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        namespaces::bean_property(resolver, class, name)
    }

    fn has_implicit_receiver(&self) -> bool {
        true
    }

    fn has_extension_functions(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::link::resolve::testing::assert_resolves;

    #[test]
    fn imports_constructors_and_extensions() {
        assert_resolves(
            r#"
=== model/Book.kt
package shop.model

class Book {
    fun read() {}

    companion object {
        fun parse(): Book = Book()
    }
}

fun Book.toDto() {
    read() // => model/Book.kt read
}

fun slug() {}
=== model/Shelf.kt
package shop.model

class Shelf

fun Shelf.toDto() {}
=== model/Legacy.java
package shop.model;
public class Legacy { public void run() {} }
=== web/Api.kt
package shop.web

import shop.model.Book as Volume
import shop.model.*

class Api(private val legacy: Legacy) {
    fun show() {
        val book = Volume.parse() // => model/Book.kt parse
        book.toDto() // => model/Book.kt toDto
        slug() // => model/Book.kt slug
        legacy.run() // => model/Legacy.java run
    }
}
"#,
        );
    }
}
