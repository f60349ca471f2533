//! The answers to queries, which all resolvers share.
//!
//! No result may depend on which thread came first. So an answer is used inside another question
//! only if no cycle or limit has touched it, and such an answer counts for no steps.

use std::cell::{Cell, RefCell};
use std::sync::Mutex;

use foldhash::HashMap;

use super::definition::{Resolution, SymbolRef};
use super::dependencies::Dependencies;
use crate::os::mutex::locked;
use crate::os::stack::with_enough_stack;
use crate::text::Text;

/// One question may follow this many aliases and variables inside each other, and this many that
/// lead to a cycle.
const MAX_DEPTH: usize = 200;
const MAX_STEPS: usize = 2_000;

/// What is asked about a symbol. The answer may depend on itself.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Query {
    /// What an alias stands for, or which type an extension function is for.
    Target,
    /// What a variable holds or a function returns.
    Value,
    Callees,
    Argument(Text),
    Export(Text),
    /// A class's member, with those that override it.
    Member(Text),
    /// A name that a file or a namespace does not declare itself.
    Outer(Text),
    /// The field of an object literal in this scope, by the address of its value.
    Field(usize),
}

/// A query, with the symbol that it is about.
type QueryKey = (SymbolRef, Query);

/// The answer to a query, with what it took.
#[derive(Clone)]
struct QueryAnswer<'f> {
    resolution: Resolution<'f>,
    /// How many queries lie inside each other in it. After a cycle or a limit it is `MAX_DEPTH`,
    /// so that the answer serves only as a whole question.
    height: usize,
    has_hit_limit: bool,
}

/// The answers about the symbols of one file.
#[derive(Default)]
pub(super) struct SharedAnswers<'f>(Mutex<HashMap<QueryKey, (QueryAnswer<'f>, Dependencies)>>);

/// The queries of the question that one thread is answering.
#[derive(Default)]
pub(super) struct QueryStack<'f> {
    /// The answers that hold only here. One that is under way is empty so far, which ends a cycle.
    provisional: RefCell<HashMap<QueryKey, Resolution<'f>>>,
    depth: Cell<usize>,
    /// The greatest of the queries that the current one has asked.
    height: Cell<usize>,
    is_cut_short: Cell<bool>,
    /// Of this question or an earlier one.
    pub has_hit_limit: Cell<bool>,
}

impl<'f> QueryStack<'f> {
    pub fn answer(
        &self,
        key: QueryKey,
        shared: &SharedAnswers<'f>,
        work: impl FnOnce() -> Resolution<'f>,
    ) -> Resolution<'f> {
        if self.depth.get() == 0 {
            self.is_cut_short.set(false);
        }
        let answer = (self.known(&key, shared)).unwrap_or_else(|| self.work_out(key, shared, work));
        self.height.update(|height| height.max(answer.height));
        self.is_cut_short.update(|cut| cut | answer.has_hit_limit);
        self.has_hit_limit.update(|hit| hit | answer.has_hit_limit);
        answer.resolution
    }

    fn known(&self, key: &QueryKey, shared: &SharedAnswers<'f>) -> Option<QueryAnswer<'f>> {
        let (depth, provisional) = (self.depth.get(), self.provisional.borrow());
        let here = provisional.get(key);
        let has_hit_limit =
            here.is_none() && (depth >= MAX_DEPTH || provisional.len() - depth > MAX_STEPS);
        if here.is_some() || has_hit_limit {
            return Some(QueryAnswer {
                resolution: here.cloned().unwrap_or_default(),
                height: MAX_DEPTH,
                has_hit_limit,
            });
        }
        let shared = locked(&shared.0);
        let (answer, dependencies) = shared.get(key)?;
        let fits = depth + answer.height <= MAX_DEPTH && !self.is_cut_short.get();
        fits.then(|| {
            dependencies.note();
            answer.clone()
        })
    }

    fn work_out(
        &self,
        key: QueryKey,
        shared: &SharedAnswers<'f>,
        work: impl FnOnce() -> Resolution<'f>,
    ) -> QueryAnswer<'f> {
        (self.provisional.borrow_mut()).insert(key.clone(), Resolution::default());
        let (depth, height) = (self.depth.get(), self.height.take());
        self.depth.set(depth + 1);
        let (resolution, dependencies) = Dependencies::of(|| with_enough_stack(work));
        self.depth.set(depth);
        let (inner, has_hit_limit) = (self.height.replace(height), self.is_cut_short.get());
        let is_provisional = inner >= MAX_DEPTH || has_hit_limit;
        let answer = QueryAnswer {
            resolution,
            height: if is_provisional { MAX_DEPTH } else { inner + 1 },
            has_hit_limit,
        };
        let mut provisional = self.provisional.borrow_mut();
        if is_provisional && depth > 0 {
            provisional.insert(key, answer.resolution.clone());
            return answer;
        }
        match depth {
            0 => provisional.clear(),
            _ => drop(provisional.remove(&key)),
        }
        locked(&shared.0).insert(key, (answer.clone(), dependencies));
        answer
    }
}
