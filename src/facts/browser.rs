//! What shows that a program, or one of its settings, is for browsers.

use crate::text::is_among_in_any_case;
use crate::text::{is_among, path};

/// How the keys start whose values are built into code for the browser, where `localhost` is the
/// machine and not a container.
const BROWSER_PREFIXES: [&str; 6] = [
    "NEXT_PUBLIC_",
    "VITE_",
    "REACT_APP_",
    "VUE_APP_",
    "NUXT_PUBLIC_",
    "NG_APP_",
];
const BROWSER_FRAMEWORKS: &str =
    "react vue angular svelte nextjs nuxt sveltekit remix react-router";

pub fn is_a_browser_framework(framework: &str) -> bool {
    is_among_in_any_case(framework, BROWSER_FRAMEWORKS)
}

pub fn is_a_browser_setting(key: &str) -> bool {
    BROWSER_PREFIXES.iter().any(|start| key.starts_with(start))
}

/// Whether a file of code is a component of Vue's, Svelte's or Angular's, with markup around its scripts.
pub fn has_markup(file: &str) -> bool {
    is_among(&path::extension(file), "vue svelte html")
}

/// The same, or one in JSX, which a server may render too.
pub fn is_a_ui_component(file: &str) -> bool {
    has_markup(file) || is_among(&path::extension(file), "jsx tsx")
}
