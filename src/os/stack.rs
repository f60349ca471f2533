//! Room for recursion whose depth depends on the input.

/// The stack grows by the second when less than the first is left.
const RESERVE_BYTES: usize = 512 << 10;
const GROWTH_BYTES: usize = 4 << 20;

pub fn with_enough_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RESERVE_BYTES, GROWTH_BYTES, work)
}
