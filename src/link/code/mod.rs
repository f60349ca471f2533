//! Which code runs which: the call graph, the handlers of routes and jobs, and what each program
//! runs of a code base.

mod call_edges;
mod call_graph;
mod edge_table;
mod handlers;
mod map;
mod program;

pub use call_edges::{CallEdge, CallEdgeKind};
pub use call_graph::{CallGraph, CallSite};
pub use edge_table::EdgeTable;
pub use handlers::Handlers;
pub use map::{CodeMap, EntryPoint};
pub use program::{Program, Programs};
