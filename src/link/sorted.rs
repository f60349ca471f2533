//! Lookups in sorted slices.

/// Of things in the order of a key, those that have one value of it.
pub fn equal_range<T, K: Ord>(all: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let rest = &all[all.partition_point(|item| key(item) < wanted)..];
    &rest[..rest.partition_point(|item| key(item) == wanted)]
}
