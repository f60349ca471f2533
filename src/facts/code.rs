//! What code does, and the names through which its values travel.

use serde::{Deserialize, Serialize};

use super::expr::{Argument, Expr};
use super::unit::Unit;
use crate::text::Text;

/// A program does something that concerns the rest of the system.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub by: Unit,
    pub verb: Verb,
    pub target: Expr,
    /// What it means depends on the verb.
    pub detail: Option<Expr>,
    /// The product whose client does it, such as `redis` or `eureka`.
    pub product: Option<Text>,
    /// The function or the key in which it happens.
    pub anchor: Option<Text>,
    /// It is a method of a declared client, as Feign has them, and happens only if that is called.
    pub is_declared: bool,
}

impl Effect {
    pub fn new(by: Unit, verb: Verb, target: Expr) -> Self {
        Self {
            by,
            verb,
            target,
            detail: None,
            product: None,
            anchor: None,
            is_declared: false,
        }
    }
}

/// What an act does with its target. `docs/rules.md` has an example of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    /// Uses whatever is at an address, or else the system's one instance of the product.
    Connects,
    /// Sends a request to a URL. The detail is its method.
    Calls,
    /// Answers at a path. The detail is its method.
    Serves,
    /// Puts a router or a module below the path in the detail.
    Mounts,
    /// Puts a path before all that the service serves.
    Prefixes,
    /// Puts a path before the routes that are written inside the call.
    Nests,
    /// Passes the paths in the detail on to an address.
    Forwards,
    /// Calls the method in the detail of a gRPC service.
    CallsRpc,
    ServesRpc,
    /// A contract gives a gRPC service the method in the detail.
    DefinesRpc,
    /// A contract gives the gRPC method `Service/Method` the HTTP route in the detail.
    MapsRpc,
    /// Answers at the HTTP routes of a gRPC service, and passes the requests on to its server.
    ExposesRpc,
    /// Sends to a topic or with a routing key. The detail is the exchange.
    Publishes,
    /// Receives from a topic or a queue, or by a pattern. The detail is the exchange.
    Subscribes,
    /// Has a queue receive what is sent with the key, or to the exchange, in the detail.
    Binds,
    Reads,
    Writes,
    /// Gives a table its schema, which is no write.
    Defines,
    /// Loads a table along with the one in the detail, through a relation of their models.
    Joins,
    /// Saves a table along with the one in the detail.
    Cascades,
    /// Puts its tables in a schema, unless they name another.
    Qualifies,
    /// Reads the settings whose keys match a glob, as a framework does on its own.
    Expects,
    Listens,
    /// Answers to a name, as in a registry.
    Registers,
    /// Is an instance of a product, such as `eureka`.
    Is,
    /// Is built on a framework.
    BuildsOn,
}

impl Verb {
    /// Whether it says what a gRPC service is, whoever serves that.
    pub fn is_of_an_rpc_contract(self) -> bool {
        matches!(self, Self::DefinesRpc | Self::MapsRpc)
    }
}

/// A name in code, and a value that it is given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// The class or the object that has the name; empty at the top of a file.
    pub container: Text,
    pub name: Text,
    pub value: Expr,
}

impl Binding {
    /// The name under which a class has each class that it extends.
    pub const BASE: &str = "<base>";
    /// The name of what a file exports as a whole.
    pub const DEFAULT_EXPORT: &str = "default";
}

/// A function is called with something that may be an address, a path or a topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub function: Text,
    pub receiver: Option<Expr>,
    pub arguments: Vec<Argument>,
    /// The function in which the call stands.
    pub anchor: Option<Text>,
}

/// How a file of code hangs together with the others, which tells who uses a library's parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub language: Text,
    /// The modules or packages that it imports, as written. These lists are in order.
    pub imports: Vec<Text>,
    /// Its classes and functions.
    pub defines: Vec<Text>,
    /// The classes and functions of other files that it names.
    pub mentions: Vec<Text>,
    /// The methods that it calls on variables and fields, in languages with declared clients.
    pub methods_called: Vec<Text>,
    /// The keys of the settings that it reads.
    pub settings: Vec<Text>,
    /// A program starts here, and its folder is that program's.
    pub is_entry: bool,
}
