//! C#: each namespace around a name from the innermost, then its `using`s, then the project's
//! global ones.

use super::{NameRules, namespaces};
use crate::facts::SymbolKind;
use crate::link::resolve::{Resolution, Resolver, SymbolRef};

/// The rules of C#.
pub struct CSharp;

impl NameRules for CSharp {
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
        let find = |name: &str| {
            let global = index
                .global_imports(scope.file)
                .iter()
                .map(|module| module.as_str());
            let usings = resolver
                .globs_of(scope)
                .chain(global.filter(|_| scope == scope.file.root()));
            in_namespaces_around(resolver, scope, name)
                .or_else(|| namespaces::through_globs(resolver, usings, name, scope))
        };
        // An attribute is written without the ending of its class.
        find(name).or_else(|| match name.starts_with(char::is_uppercase) {
            true => find(&format!("{name}Attribute")),
            false => Resolution::default(),
        })
    }

    fn has_implicit_receiver(&self) -> bool {
        true
    }

    fn has_extension_functions(&self) -> bool {
        true
    }
}

fn in_namespaces_around<'f>(
    resolver: &Resolver<'_, 'f>,
    scope: SymbolRef,
    name: &str,
) -> Resolution<'f> {
    let innermost = resolver.index.file(scope.file).qualified_name(scope.id);
    let outer =
        |namespace: &&str| (!namespace.is_empty()).then(|| namespace.rfind('.').unwrap_or(0));
    let all = std::iter::successors(Some(innermost.as_str()), |inner| {
        Some(&inner[..outer(inner)?])
    });
    let mut found = all.map(|namespace| namespaces::inside(resolver, namespace, name, scope));
    found.find(|found| !found.is_unknown()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use crate::link::resolve::testing::assert_resolves;

    #[test]
    fn usings_partial_classes_and_extensions() {
        assert_resolves(
            r#"
=== Shop.csproj
<Project Sdk="Microsoft.NET.Sdk.Web"></Project>
=== Usings.cs
global using Shop.Data;
=== Data/Orders.cs
namespace Shop.Data;
public interface IOrders { Task<Order> Find(); }
public partial class Order { public void Pay() {} }
public class Orders : IOrders { public Task<Order> Find() { return null; } }
=== Data/More.cs
namespace Shop.Data { public partial class Order { public void Ship() {} } }
=== Other/Order.cs
namespace Other { public class Order { public void Pay() {} } }
=== Text/Extensions.cs
namespace Shop.Text;
public static class Extensions { public static void Print(this Order order) {} }
=== Web/Api.cs
using Shop.Text;
namespace Shop.Web;
public class Api(IOrders orders) {
    async void Get() {
        var order = await orders.Find(); // => Data/Orders.cs Find, Data/Orders.cs Find
        order.Pay(); // => Data/Orders.cs Pay
        order?.Ship(); // => Data/More.cs Ship
        order.Print(); // => Text/Extensions.cs Print
        Console.Write(); // => external Console.Write
    }
}
"#,
        );
    }
}
