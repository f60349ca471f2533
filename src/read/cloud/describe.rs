//! The facts of a stack, whatever format it was written in.

use super::catalog::{EVENT_RULES, NodeType, OUTPUT, PIPELINES};
use super::stack::{CloudResource, SHARED_KEY, Stack, shared_bundle};
use super::value::{self, UNKNOWN};
use super::{permissions, program, routes, wiring};
use crate::facts::{Channel, Declaration, Facts, Holder, Host, Product, Setting, Strength};
use crate::graph::NodeKind;
use crate::read::Neighbours;

/// Resources that give other stacks a value by a name.
const SHARERS: &str = "AWS::SSM::Parameter aws_ssm_parameter";

pub fn describe(stack: &Stack, neighbours: &dyn Neighbours, facts: &mut Facts) {
    for resource in &stack.resources {
        if let Some(node_type) = stack.node_type(resource) {
            let mut declaration = declaration(stack, resource, node_type);
            if node_type.kind == NodeKind::Service {
                program::describe(stack, resource, neighbours, &mut declaration);
                program::add_settings(stack, resource, facts);
                permissions::add_permissions(stack, resource, facts);
            }
            facts.add(declaration, &resource.place);
        }
        wiring::add_links(stack, resource, facts);
        if resource.is(SHARERS) || resource.is(OUTPUT) {
            share(stack, resource, facts);
        }
    }
    routes::add_routes(stack, facts);
}

fn declaration(stack: &Stack, resource: &CloudResource, node_type: &NodeType) -> Declaration {
    let mut declaration = Declaration::new(stack.unit(resource));
    let mut product = Product::unnamed(node_type.kind.clone());
    if node_type.kind == NodeKind::Service {
        declaration
            .details
            .set_attribute("platform", node_type.product);
    } else {
        product.name = engine(resource).or(node_type.product);
        product.describe(&mut declaration.details);
    }
    declaration.kind = Some(product.claim(Strength::Stated));
    let description = resource.literal("description");
    declaration.details.purpose = description.and_then(|text| crate::text::clean_some(&text));
    declaration
        .hosts
        .extend(resource.physical_name().map(|name| Host {
            name: crate::text::clean(&name),
            network: None,
        }));
    if resource.is(PIPELINES) {
        declaration.details.set_attribute("role", "tool");
    }
    if resource.is(EVENT_RULES) {
        declaration.details.set_attribute("role", "topic");
        let bus = value::first(&resource.properties, "event_bus_name");
        let bus = bus.and_then(|bus| stack.nodes_in(&bus).first().copied());
        declaration.part_of = bus.map(|bus| stack.unit(bus));
    }
    declaration
}

fn engine(resource: &CloudResource) -> Option<&'static str> {
    let engine = resource.literal("engine engine_type database_version")?;
    Product::in_phrase(&engine)?.name
}

/// Only a value that names a resource is kept: any other may be a secret.
fn share(stack: &Stack, resource: &CloudResource, facts: &mut Facts) {
    let name = value::first(&resource.properties, "Name");
    let shared = value::first(&resource.properties, "value insecure_value");
    let Some((name, shared)) = name.zip(shared) else {
        return;
    };
    let name = value::as_text(&name);
    if value::without_marks(&name) == UNKNOWN || stack.marked(&shared).is_empty() {
        return;
    }
    let holder = Holder::Bundle {
        name: stack.realm.name(&shared_bundle(&name)),
        entry: SHARED_KEY.into(),
    };
    let value = stack.expr(&value::as_text(&value::only_marks(&shared)));
    let setting = Setting::new(holder, SHARED_KEY, value, Channel::Variable);
    facts.add(setting, &shared.place());
}
