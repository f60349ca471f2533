//! What is selected for a page, and how it is told.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::harness::*;
use crate::random::Graph;

/// The names that a service's pages must have, worked out from the input alone.
fn direct_facts(graph: &Value, service: &Value, hub_limit: usize) -> BTreeSet<String> {
    let node = |id: &Value| {
        items(&graph["nodes"])
            .iter()
            .find(|node| node["id"] == *id)
            .unwrap()
    };
    let edges = || {
        items(&graph["edges"])
            .iter()
            .filter(|edge| edge["type"] != "IMPLICITLY_COUPLED")
    };
    let users = |id: &Value| {
        edges()
            .filter(|edge| edge["target"] == *id)
            .map(|edge| &edge["source"])
            .collect::<Vec<_>>()
    };
    let mut ids = users(service);
    for edge in edges().filter(|edge| edge["source"] == *service) {
        let target = &edge["target"];
        let owners = edges()
            .filter(|edge| edge["target"] == *target && edge["type"] == "OWNS")
            .map(|edge| &edge["source"]);
        match (text(&node(target)["type"]), text(&edge["type"])) {
            ("api", "CALLS") if (1..=hub_limit).contains(&owners.clone().count()) => {
                ids.extend(owners)
            }
            ("service", _) | ("api", "CALLS") => ids.push(target),
            ("api", _) => {
                let calls =
                    edges().filter(|edge| edge["target"] == *target && edge["type"] == "CALLS");
                ids.extend(calls.map(|edge| &edge["source"]).chain([target]));
            }
            _ => ids.extend(users(target).into_iter().chain([target])),
        }
    }
    ids.into_iter()
        .map(|id| text(&node(id)["display_name"]).to_owned())
        .collect()
}

/// A page with its continuations, each of which the one before links to.
fn with_continuations(files: &Files, stem: &str) -> String {
    let mut all = files[&format!("{stem}.md")].clone();
    for next in (2..).map(|page| format!("{stem}.{page}.md")) {
        assert_eq!(
            all.contains(&format!("]({next})")),
            files.contains_key(&next),
            "{next}"
        );
        let Some(page) = files.get(&next) else { break };
        all += page;
    }
    all
}

#[test]
fn orders_at_800_tokens_has_every_direct_fact_and_gotcha_on_one_page() {
    let project = Project::shop();
    project.ok("build -b 800");
    let (graph, page): (Value, _) = (
        serde_json::from_str(SHOP).unwrap(),
        project.page("orders.md"),
    );
    let facts = direct_facts(&graph, &"service:shop:orders".into(), 25);
    assert!(facts.len() > 25 && !project.has(".forge/context/orders.2.md"));
    facts.iter().for_each(|name| assert_has(&page, &[name]));
    let own = items(&graph["nodes"])
        .iter()
        .filter(|node| ["orders", "orders-table"].contains(&text(&node["display_name"])));
    let gotchas: Vec<&str> = own
        .flat_map(|node| items(&node["business_context"]["gotchas"]))
        .map(text)
        .collect();
    assert_eq!(gotchas.len(), 4);
    assert_has(&page, &gotchas);
    assert_has(
        &page,
        &[
            "high risk, written by: admin-console, payments, returns",
            "Every direct link is listed",
        ],
    );
}

#[test]
fn every_direct_fact_can_be_reached_from_the_page_at_any_budget() {
    let random = (0..4).map(|seed| (Graph::plain(seed, 60, 420).text(), 6));
    for (source, hub_limit) in random.chain([(SHOP.to_owned(), 25)]) {
        let config = format!(
            "output.formats = ['markdown']\noutput.budget = 300\nselect.hub_limit = {hub_limit}"
        );
        let files = Project::with(&[(JSON, &source), ("forge.toml", &config)]).build();
        assert!(
            files
                .keys()
                .any(|name| name.ends_with(".2.md") && !name.starts_with("index"))
        );
        let graph: Value = serde_json::from_str(&source).unwrap();
        let index = with_continuations(&files, "index");
        for service in items(&graph["nodes"])
            .iter()
            .filter(|node| node["type"] == "service")
        {
            let name = text(&service["display_name"]);
            let own = with_continuations(&files, name);
            let hubs = own.split("Many services use it: see [its page](").skip(1);
            let hubs: String = hubs
                .map(|rest| with_continuations(&files, rest.split_once(".md").unwrap().0))
                .collect();
            direct_facts(&graph, &service["id"], hub_limit)
                .iter()
                .for_each(|fact| assert_has(&(own.clone() + &hubs), &[fact]));
            assert_has(&index, &[&format!("({name}.md)")]);
        }
    }
}

/// Tries every path of at most `steps` edges.
fn best_paths(
    edges: &[Value],
    at: &str,
    relevance: f64,
    steps: usize,
    best: &mut BTreeMap<String, f64>,
) {
    best.entry(at.to_owned())
        .and_modify(|known| *known = known.max(relevance))
        .or_insert(relevance);
    for edge in edges.iter().filter(|_| steps > 0) {
        let (weight, against) = match text(&edge["type"]) {
            "OWNS" => (0.9, 0.7),
            "CALLS" => (0.8, 0.7),
            "READS" | "WRITES" => (0.75, 0.7),
            "READS_SHARED" | "WRITES_SHARED" => (0.7, 0.7),
            "PUBLISHES" | "SUBSCRIBES" => (0.65, 0.7),
            "IMPLICITLY_COUPLED" => (0.5, 1.0),
            _ => (0.6, 0.7),
        };
        for (from, to, factor) in [
            ("source", "target", weight),
            ("target", "source", weight * against),
        ] {
            if edge[from] == at {
                best_paths(edges, text(&edge[to]), relevance * factor, steps - 1, best);
            }
        }
    }
}

#[test]
fn relevance_is_that_of_the_best_of_all_paths() {
    for seed in 0..100 {
        let (graph, depth) = (Graph::plain(seed, 10, 16), 1 + seed as usize % 4);
        let seeds: Vec<&str> = graph
            .nodes
            .iter()
            .step_by(6)
            .take(1 + seed as usize % 2)
            .map(|node| text(&node["id"]))
            .collect();
        let mut best = BTreeMap::new();
        seeds
            .iter()
            .for_each(|seed| best_paths(&graph.edges, seed, 1.0, depth, &mut best));
        best.retain(|_, relevance| *relevance >= 0.1);
        let map = Project::with(&[(JSON, &graph.text())]).json(&format!(
            "map -f json -s {} --depth {depth}",
            seeds.join(",")
        ));
        let found: Vec<(&str, f64)> = items(&map["nodes"])
            .iter()
            .map(|node| (text(&node["id"]), node["relevance"].as_f64().unwrap()))
            .collect();
        assert_eq!(found.len(), best.len(), "seed {seed}");
        assert!(
            found
                .iter()
                .all(|(id, relevance)| (best[*id] - relevance).abs() < 0.0001),
            "seed {seed}"
        );
        assert!(found.is_sorted_by(|a, b| a.1 >= b.1));
    }
}

#[test]
fn risk_follows_who_writes() {
    let graph = "[service.owner]\nowns = 't'\n[service.writer]\nwrites = 't'\n[service.reader]\nreads = 't'\n\
        [service.other]\nreads = 't'\n[service.vague]\nuses = 't'\n[database.t]\n";
    let project = Project::with(&[(TOML, graph)]);
    project.build();
    let risks = [
        "high risk, written by: writer",
        "medium risk, read by: other, reader",
        "unknown risk, also used by: vague",
    ];
    assert_has(&project.page("owner.md"), &risks);
    assert_has(
        &project.page("reader.md"),
        &["medium risk, owned by: owner", "low risk, read by: other"],
    );
    assert_has(
        &project.ok("map"),
        &["| t | owner, writer, other, reader, vague | high |"],
    );
    project.write("forge.toml", "select.couplings = false");
    assert_lacks(&project.build()["owner.md"], &["coupling"]);
}

#[test]
fn a_placeholder_couples_nobody_and_denies_nothing() {
    let graph = r#"{"nodes":[{"id":"service:x:a"},{"id":"service:x:b"},{"id":"database:x:dynamodb-unknown"},{"id":"database:x:own"}],
        "edges":[{"source":"service:x:a","target":"database:x:dynamodb-unknown","type":"WRITES"},
        {"source":"service:x:b","target":"database:x:dynamodb-unknown","type":"WRITES"},
        {"source":"service:x:a","target":"database:x:own","type":"OWNS"},
        {"source":"service:x:a","target":"service:x:b","type":"IMPLICITLY_COUPLED"}]}"#;
    let files = Project::with(&[(JSON, graph)]).build();
    assert_has(&files["a.md"], &["dynamodb-unknown (unresolved)"]);
    assert_lacks(&files["a.md"], &["oupling", "b.md", "No other known users"]);
    assert_lacks(&files["a.json"], &["service:x:b"]);
}

#[test]
fn a_hub_is_not_walked_through_and_lists_its_users_once() {
    let users: String = (0..30)
        .map(|n| format!("[service.user{n}]\ncalls = 'auth'\nreads = 'big'\n"))
        .collect();
    let files = Project::with(&[(
        TOML,
        &format!("[service.auth]\nowns = 'big'\n[database.big]\n{users}"),
    )])
    .build();
    assert_has(
        &files["user1.md"],
        &[
            "[its page](big.md)",
            "owned by: auth",
            "many callers, see [its page](auth.md)",
        ],
    );
    assert_lacks(
        &(files["user1.md"].clone() + &files["user1.json"]),
        &["user2"],
    );
    assert_has(&files["big.md"], &["user0", "user29"]);
    assert_has(&files["auth.md"], &["Called by (30)"]);
}

#[test]
fn users_text_stays_text() {
    let graph = "[service.a]\npurpose = \"# Big\\n\\n<script> {x} [l](u) \\u001b[31m\"\nowner = 'team_a-b'\n";
    let page = &Project::with(&[(TOML, graph)]).build()["a.md"];
    assert_has(
        page,
        &[
            "\n\\# Big  &lt;script> \\{x\\} \\[l\\](u) \u{fffd}",
            "Owner: team_a-b",
            "no links",
        ],
    );
}

#[test]
fn an_empty_graph_works_in_every_format() {
    for (path, graph) in [
        (JSON, r#"{"nodes":[],"edges":[]}"#),
        (TOML, "# Nothing yet\n"),
    ] {
        let project = Project::with(&[(path, graph)]);
        assert_eq!(
            project.build().keys().collect::<Vec<_>>(),
            ["index.md", "index.mmd", "manifest.json"]
        );
        assert_has(&project.ok("map -b 300"), &["no nodes"]);
        assert_has(
            &project.ok("map -f mermaid"),
            &["flowchart LR", "Nothing to show"],
        );
        assert_eq!(project.ok("map -f block"), "# full\n");
        ["json", "compact", "node-link"]
            .iter()
            .for_each(|format| assert!(project.json(&format!("map -f {format}")).is_object()));
    }
}

#[test]
fn a_large_diagram_collapses_and_counts_the_rest() {
    let services: Vec<String> = (0..80).map(|n| format!("s{n}")).collect();
    let project = Project::with(&[(
        TOML,
        &calling(&services.iter().map(String::as_str).collect::<Vec<_>>()),
    )]);
    let diagram = project.ok("map -f mmd");
    assert_eq!(diagram.matches(":::service").count(), 50);
    assert_has(&diagram, &["+30 more"]);
    assert_eq!(
        Project::shop().ok("map -f mmd").matches("subgraph").count(),
        2
    );
}
