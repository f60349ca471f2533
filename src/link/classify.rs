//! Decides what kind of node each component is, by its strongest claim.

use foldhash::HashSet;
use rayon::prelude::*;

use super::connection::Connection;
use super::system::{Component, Presence, System};
use crate::facts::{KindClaim, Product, Strength};
use crate::graph::NodeKind;

/// For each component in turn, what it is and why.
pub fn classify(system: &System<'_>, connections: &[Connection]) -> Vec<KindClaim> {
    let components = system.components();
    let mut kinds: Vec<KindClaim> = components.par_iter().map(by_itself).collect();
    let is_store = Vec::from_iter(kinds.iter().map(|claim| claim.product.kind.is_resource()));
    let mut users_of_stores = HashSet::default();
    for Connection { source, target, .. } in connections {
        let store = &kinds[target.0];
        let user = &kinds[source.0];
        // A replica connects to its own product; what connects to another store is a program.
        let uses_a_store =
            is_store[target.0] && store.strength > Strength::Hint && user.product != store.product;
        if uses_a_store && user.strength <= Strength::Program && users_of_stores.insert(source) {
            let mut claims = claims_on(&system[*source]);
            claims.push(service(Strength::Program));
            kinds[source.0] = strongest(&claims);
        }
    }
    kinds
}

/// What a component is, as far as that shows without its connections.
pub fn by_itself(component: &Component<'_>) -> KindClaim {
    strongest(&claims_on(component))
}

pub fn is_surely_a_store(component: &Component<'_>) -> bool {
    let claim = by_itself(component);
    claim.product.kind.is_resource() && claim.strength >= Strength::Image
}

fn claims_on(component: &Component<'_>) -> Vec<KindClaim> {
    let mut claims = component.claims.clone();
    if component.presence == Presence::External {
        // A name says nothing of a public host.
        claims.push(Product::unnamed(NodeKind::CloudResource).claim(Strength::Name));
        return claims;
    }
    claims.extend(Product::by_name(&component.name));
    claims.extend(
        component
            .base_image
            .and_then(Product::by_image)
            .filter(|claim| claim.strength == Strength::Image),
    );
    let is_overruled = component
        .declarations
        .iter()
        .any(|declaration| !declaration.is_optional && declaration.image.is_some());
    for declaration in &component.declarations {
        claims.extend(declaration.kind.clone());
        if !(declaration.is_optional && is_overruled) {
            claims.extend(declaration.image.as_deref().and_then(Product::by_image));
        }
        claims.extend(
            declaration
                .folder
                .as_ref()
                .map(|_| service(Strength::Program)),
        );
        claims.extend(declaration.is_job.then(|| service(Strength::Built)));
    }
    claims
}

fn service(strength: Strength) -> KindClaim {
    Product::unnamed(NodeKind::Service).claim(strength)
}

/// Of equals, the last wins. A weaker claim of the same kind may still name the product.
fn strongest(claims: &[KindClaim]) -> KindClaim {
    let Some(best) = claims.iter().max_by_key(|claim| claim.strength) else {
        return service(Strength::Mention);
    };
    let naming = claims
        .iter()
        .filter(|claim| claim.product.kind == best.product.kind && claim.product.name.is_some());
    let product = naming
        .max_by_key(|claim| claim.strength)
        .unwrap_or(best)
        .product
        .clone();
    product.claim(best.strength)
}
