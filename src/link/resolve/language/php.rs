//! PHP: a `use`, then the file's namespace. A function may also be a global one. A class declares
//! its whole name, so where the autoloader would look for it need not be worked out.

use super::{NameRules, namespaces};
use crate::facts::SymbolKind;
use crate::link::resolve::{Resolution, Resolver, SymbolRef};

/// The rules of PHP.
pub struct Php;

impl NameRules for Php {
    fn in_scope<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        scope: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        let index = resolver.index;
        if !matches!(
            index.symbol(scope).kind,
            SymbolKind::Module | SymbolKind::Namespace
        ) {
            return Resolution::default();
        }
        let namespace = index.file(scope.file).qualified_name(scope.id);
        namespaces::inside(resolver, &namespace, name, scope).or_else(|| {
            let global = index.declared(name, scope.file, str::is_empty);
            let others = global
                .symbols()
                .filter(|&symbol| !index.symbol(symbol).kind.is_type());
            Resolution::of_symbols(others).guessed_if(global.is_guess)
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::link::resolve::testing::assert_resolves;

    #[test]
    fn uses_namespaces_traits_and_promoted_fields() {
        assert_resolves(
            r#"
=== app/Data/Songs.php
<?php
namespace App\Data;
trait Paged { function page() {} }
class Songs { use Paged; function find(): Song {} }
class Song { function play() {} }
=== app/Old/Songs.php
<?php
namespace App\Old;
class Songs { function find() {} static function all() {} }
=== app/helpers.php
<?php
function slug() {}
=== app/Http/Api.php
<?php
namespace App\Http;
use App\Data\{Songs, Song as Track};
class Api {
    function __construct(private Songs $songs) {}
    function show(Track $track) {
        $song = $this->songs->find(); // => app/Data/Songs.php find
        $song->play(); // => app/Data/Songs.php play
        $track->play(); // => app/Data/Songs.php play
        $this->songs->page(); // => app/Data/Songs.php page
        \App\Old\Songs::all(); // => app/Old/Songs.php all
        app(Songs::class)->find(); // => app/Data/Songs.php find
        slug(); // => app/helpers.php slug
    }
}
"#,
        );
    }
}
