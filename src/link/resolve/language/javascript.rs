//! JavaScript and TypeScript: a module is a file, found by a relative path, by `tsconfig.json`, or
//! by the name of a package in the repository.

use super::NameRules;
use crate::facts::{ImportMap, Symbol};
use crate::link::resolve::answers::Query;
use crate::link::resolve::projects::package_of;
use crate::link::resolve::{FileId, Resolution, Resolver, SymbolIndex, SymbolRef};
use crate::text::path;

/// In the order in which TypeScript and the bundlers try them.
const EXTENSIONS: [&str; 11] = [
    "ts", "tsx", "d.ts", "js", "jsx", "mts", "mjs", "cts", "cjs", "vue", "svelte",
];
/// The aliases that Vue's tools, Nuxt and SvelteKit define without a file that is committed, each
/// with the folders of a project that it may stand for.
const FRAMEWORK_ALIASES: [(&str, &[&str]); 5] = [
    ("@/", &["src", "app", "."]),
    ("~/", &["app", "src", "."]),
    ("@@/", &["."]),
    ("~~/", &["."]),
    ("$lib", &["src/lib"]),
];

/// The rules of JavaScript and TypeScript.
pub struct JavaScript;

impl NameRules for JavaScript {
    fn in_scope<'f>(&self, _: &Resolver<'_, 'f>, _: SymbolRef, _: &str) -> Resolution<'f> {
        Resolution::default()
    }

    fn module<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        specifier: &str,
        user: SymbolRef,
    ) -> Resolution<'f> {
        resolver.module_by_path(specifier, user, find_module)
    }

    /// A member of a default import is written as a named one, and CommonJS exports an object.
    fn in_module<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        module: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        if name == Symbol::DEFAULT_EXPORT {
            return Resolution::default();
        }
        resolver.reexported(module, name).or_else(|| {
            resolver.visit(module, Query::Export(name.into()), || {
                let whole = resolver.objects(resolver.exported(module, Symbol::DEFAULT_EXPORT));
                resolver.members(whole, name, module)
            })
        })
    }

    fn module_value<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        modules: Resolution<'f>,
    ) -> Resolution<'f> {
        let exports = modules
            .symbols()
            .map(|module| resolver.exported(module, Symbol::DEFAULT_EXPORT));
        let exports: Resolution<'f> = exports.collect();
        [exports, modules].into_iter().collect()
    }

    fn has_decorators(&self) -> bool {
        true
    }
}

fn find_module<'f>(index: &SymbolIndex<'f>, specifier: &str, user: SymbolRef) -> Resolution<'f> {
    let file = index.file(user.file);
    if specifier.starts_with('.') {
        let module = probe(index, &path::join(file.folder(), specifier));
        return Resolution::of_symbols(module.map(FileId::root));
    }
    let mut aliases =
        path::ancestors(file.folder()).filter_map(|up| index.projects.path_aliases.get(up));
    let module = aliases
        .find_map(|maps| mapped(index, maps, specifier))
        .or_else(|| in_package(index, specifier, file.path))
        .or_else(|| by_framework_alias(index, specifier, &index.project(user.file).folder));
    Resolution::of_symbols(module.map(FileId::root)).or_else(|| {
        // A bundler's settings are code, so an alias that only they define has to be guessed.
        let mut folders = path::ancestors(file.folder());
        let module = folders.find_map(|folder| by_framework_alias(index, specifier, folder));
        let guess = Resolution::of_symbols(module.map(FileId::root)).guessed_if(true);
        guess.or_else(|| Resolution::external(specifier))
    })
}

/// The file at a path, with an extension or as the index of a folder. TypeScript writes `.js` for
/// a file that ends in `.ts`.
fn probe(index: &SymbolIndex<'_>, path: &str) -> Option<FileId> {
    let stem = match EXTENSIONS.contains(&path::extension(path).as_str()) {
        true => path::without_extension(path),
        false => path,
    };
    // Most places that an import may mean are in no folder of code.
    index
        .files_in(path::folder(path))
        .or_else(|| index.files_in(path))?;
    let with_extension = |stem: &str| {
        let mut paths = EXTENSIONS
            .iter()
            .map(|extension| [stem, extension].join("."));
        paths.find_map(|path| index.file_at(&path))
    };
    (index.file_at(path))
        .or_else(|| with_extension(stem))
        .or_else(|| {
            index
                .files_in(path)
                .and_then(|_| with_extension(&path::child(path, "index")))
        })
}

/// Of the patterns that match, that with the longest start is tried first.
fn mapped<'m>(
    index: &SymbolIndex<'_>,
    maps: impl IntoIterator<Item = &'m ImportMap>,
    specifier: &str,
) -> Option<FileId> {
    let matching = maps
        .into_iter()
        .filter_map(|map| match map.pattern.split_once('*') {
            Some((start, end)) => Some((
                start.len(),
                specifier.strip_prefix(start)?.strip_suffix(end)?,
                map,
            )),
            None => (map.pattern == specifier).then_some((usize::MAX, "", map)),
        });
    let mut matching: Vec<_> = matching.collect();
    matching.sort_by_key(|(start, ..)| std::cmp::Reverse(*start));
    matching.into_iter().find_map(|(_, middle, map)| {
        let mut targets = map
            .targets
            .iter()
            .map(|target| path::join(".", &target.replace('*', middle)));
        targets.find_map(|target| probe(index, &target))
    })
}

/// Of packages with one name, the nearest.
fn in_package(index: &SymbolIndex<'_>, specifier: &str, user: &str) -> Option<FileId> {
    let maps = index.projects.package_exports.get(package_of(specifier))?;
    let depth = |map: &ImportMap| {
        map.targets
            .first()
            .map(|target| path::shared_depth(target, user))
    };
    let nearest = maps.iter().map(depth).max()?;
    mapped(
        index,
        maps.iter().filter(|map| depth(map) == nearest),
        specifier,
    )
}

fn by_framework_alias(index: &SymbolIndex<'_>, specifier: &str, project: &str) -> Option<FileId> {
    let mut aliases = FRAMEWORK_ALIASES.iter();
    let (rest, folders) =
        aliases.find_map(|(alias, folders)| Some((specifier.strip_prefix(alias)?, folders)))?;
    let mut paths = folders
        .iter()
        .map(|folder| path::join(project, &format!("{folder}/{rest}")));
    paths.find_map(|path| probe(index, &path))
}

#[cfg(test)]
mod tests {
    use crate::link::resolve::testing::assert_resolves;

    #[test]
    fn paths_packages_and_reexports() {
        assert_resolves(
            r#"
=== packages/client/package.json
{"name": "@shop/client", "main": "dist/index.js"}
=== packages/client/src/index.ts
export * from "./orders.js";
export { default as carts } from "./carts";
=== packages/client/src/orders.ts
export class Orders { update() {} }
=== packages/client/src/carts.ts
export default { empty() {} };
=== web/package.json
{"name": "web", "dependencies": {"@shop/client": "*"}}
=== web/tsconfig.json
{"compilerOptions": {"paths": {"@config": ["libs/config/index.ts"]}}} // A comment
=== web/libs/config/index.ts
export function load() {}
=== web/src/config.ts
export function load() {}
=== web/src/old.js
function run() {}
module.exports = { start: run };
=== web/src/main.ts
import { load } from "@config";
import * as near from "@/config";
import { update } from "lodash";
import { Orders, carts } from "@shop/client";
const old = require("./old");
load(); // => web/libs/config/index.ts load
near.load(); // => web/src/config.ts load
update(); // => external lodash.update
carts.empty(); // => packages/client/src/carts.ts empty
old.start(); // => web/src/old.js run
class Shelf {
  constructor(private orders: Orders) {}
  save() {
    this.orders.update(); // => packages/client/src/orders.ts update
  }
}
"#,
        );
    }
}
