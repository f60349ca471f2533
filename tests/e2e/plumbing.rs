//! Roles, families of services, and what a page or an answer admits that it does not know.

use crate::decode;
use crate::harness::*;

const WATCHED: &str = "
[service.shop]
calls = ['pay', 'collector', 'flags']
[service.pay]
calls = ['collector', 'flags']
writes = 'ledger'
[service.ads]
calls = ['collector', 'flags']
[service.collector]
role = 'telemetry'
reads = 'ledger'
[service.flags]
role = 'platform'
reads = 'switches'
[service.load]
role = 'tool'
calls = 'pay'
[database.ledger]
[database.switches]
";

#[test]
fn no_impact_passes_through_telemetry_or_a_platform() {
    let project = Project::with(&[(TOML, WATCHED)]);
    let cases: [(&str, &[&str], &str); 4] = [
        ("ledger", &["collector", "pay", "load", "shop"], ""),
        ("switches", &["flags"], "platform flags were not followed"),
        ("flags", &["ads", "pay", "shop", "ledger", "load"], ""),
        ("collector", &[], "only send telemetry to collector"),
    ];
    for (start, affected, caveat) in cases {
        let answer = project.json(&format!("impact {start} -f json"));
        let mut found = names(&answer);
        let mut expected = affected.to_vec();
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected, "{start}");
        assert_has(answer["caveat"].as_str().unwrap_or(""), &[caveat]);
    }
}

#[test]
fn plumbing_takes_one_line_couples_nobody_and_is_not_drawn() {
    let files = Project::with(&[(TOML, WATCHED)]).build();
    let line = "Plumbing: uses collector (telemetry), flags (platform); used by load (tool).";
    assert_has(&files["pay.md"], &[line]);
    assert_lacks(&files["pay.md"], &["oupling", "ads"]);
    assert_has(&files["pay.json"], &["collector", "flags", "load"]);
    assert_has(
        &files["index.md"],
        &["known callers): [shop]", "Tool: [load]"],
    );
    for diagram in ["pay.mmd", "index.mmd"] {
        assert_lacks(&files[diagram], &["collector", "flags", "load", "calls"]);
    }
    assert_has(&files["collector.mmd"], &["n_ads --> n_collector"]);
}

#[test]
fn services_of_one_image_are_named_once_and_drawn_as_one() {
    let mut compose = "services:\n  db: {image: postgres}\n  cache: {image: redis}\n".to_owned();
    compose += "  front: {image: front, depends_on: [web]}\n";
    for name in ["web", "mailer", "cron", "indexer"] {
        compose += &format!("  {name}: {{image: app, depends_on: [db, cache]}}\n");
    }
    let files = Project::with(&[("compose.yaml", &compose)]).build();
    let told = [
        "3 services of one image (cron, indexer, mailer)",
        "the same 3 services",
    ];
    assert_has(&files["web.md"], &told);
    assert_has(&files["index.mmd"], &["web<br>and 3 more like it"]);
    assert_lacks(&files["index.mmd"], &["mailer"]);
}

#[test]
fn a_page_and_an_empty_answer_say_what_is_not_known() {
    let compose = |host: &str| {
        format!(
            "services:\n  front: {{image: front, depends_on: [web]}}\n  \
             web: {{image: web, environment: ['{host}=${{SECRET}}']}}\n"
        )
    };
    let project = Project::with(&[("compose.yaml", &compose("DB_HOST"))]);
    let before = project.build();
    for file in ["web.md", "web.json"] {
        assert_has(&before[file], &["its code was not read", "DB_HOST"]);
    }
    let records = decode::json(&project.ok("show web -f json"));
    assert_eq!(decode::block(&project.ok("show web -f block")), records);
    assert_eq!(decode::compact(&project.ok("show web -f compact")), records);
    for question in ["impact front", "query 'search nothing'"] {
        let admitted = "not looked at: the code of 2 services, 1 unresolved reference";
        assert_has(&project.ok(question), &[admitted]);
    }
    project.write("compose.yaml", compose("MAIL_HOST"));
    let changed = changed(&before, &project.build());
    assert!(changed.contains(&"web.md".into()));
    assert!(!changed.iter().any(|file| file.starts_with("front.")));
}

#[test]
fn a_large_system_has_few_arrows_and_a_diagram_for_each_team() {
    let mut graph = "[service.gate]\ncalls = 's0'\n[database.main]\n".to_owned();
    for n in 0..30 {
        let [team, next, later] = [n % 2, (n + 1) % 30, (n + 7) % 30];
        graph += &format!("[service.s{n}]\nowner = 'team {team}'\nuses = 'main'\n");
        graph += &format!("calls = ['s{next}', 's{later}']\n");
    }
    let files = Project::with(&[(TOML, &graph)]).build();
    assert_eq!(files["index.mmd"].matches("->").count(), 50);
    assert_has(
        &files["index.mmd"],
        &["n_gate --> n_s0", "--> n_main", "Links: +41 more"],
    );
    assert_has(&files["index.md"], &["index.of-team-1.mmd"]);
    assert_eq!(files["index.of-team-1.mmd"].matches(":::focus").count(), 15);
}

#[test]
fn a_teams_diagram_follows_its_links_its_members_and_their_peers() {
    let mut graph = "[service.gate]\ncalls = 's1'\n".to_owned();
    for n in 0..24 {
        graph += &format!("[service.s{n}]\nowner = 'team {}'\n", n % 2);
    }
    let project = Project::with(&[(TOML, &graph)]);
    let daemon = project.watch("");
    for (old, new) in [
        ("[service.s3]", "[service.s3]\ncalls = 's5'"),
        ("[service.gate]", "[service.gate]\nlanguage = 'go'"),
        (
            "[service.s2]\nowner = 'team 0'",
            "[service.s2]\nowner = 'team 1'",
        ),
    ] {
        let before = project.page("index.of-team-1.mmd");
        graph = graph.replace(old, new);
        daemon.pass_after(|| project.save(TOML, &graph));
        assert_ne!(project.page("index.of-team-1.mmd"), before, "{new}");
        assert_same(&project.files(CONTEXT), &project.cold(CONTEXT));
    }
}

#[test]
fn the_overview_of_a_huge_system_has_its_busiest_services_and_counts_all_others() {
    let mut graph = "[database.main]\n[service.gate]\ncalls = 's399'\n".to_owned();
    graph += "[service.pay]\nowns = 'charges'\n[api.charges]\n";
    for n in 0..400 {
        graph += &format!(
            "[service.s{n}]\nuses = 'main'\ncalls = ['s{}', 'charges']\n",
            (n + 1) % 400
        );
    }
    let project = Project::with(&[(TOML, &graph), ("forge.toml", "output.formats = ['mmd']")]);
    let overview = &project.build()["index.mmd"];
    assert_has(
        overview,
        &["n_gate", "--> n_pay", "--> n_main", "+353 more"],
    );
}

#[test]
fn the_overview_folds_teams_if_only_they_fit() {
    let mut graph = "[service.gate]\ncalls = 's0'\n".to_owned();
    for n in 0..30 {
        graph += &format!("[service.s{n}]\npath = 'area{}/s{n}'\n", n / 6);
        graph += &format!("calls = 's{}'\n", (n + 1) % 30);
    }
    let project = Project::with(&[(TOML, &graph)]);
    let files = project.build();
    let folded = [
        "area1<br>6 services",
        "n_gate --> n_area0",
        "n_area0 --> n_area1",
    ];
    assert_has(&files["index.mmd"], &folded);
    assert_has(&files["index.of-area1.mmd"], &["n_s5 --> n_s6"]);
    assert_has(&project.ok("map -f mermaid"), &["n_s5 --> n_s6"]);
}

#[test]
fn a_front_end_is_an_entry_point_though_it_consumes_and_a_usual_owner_is_named_once() {
    let graph = "[service.site]\nframework = 'rails'\nsubscribes = 'news'\n\
        calls = ['a', 'b', 'c']\nowner = 'core'\n\
        [service.job]\nsubscribes = 'news'\ncalls = 'a'\n[queue.news]\n\
        [service.a]\nowner = 'core'\npurpose = 'Adds'\n\
        [service.b]\nowner = 'core'\n[service.c]\nowner = 'core'\n";
    let files = Project::with(&[(TOML, graph)]).build();
    assert_has(
        &files["index.md"],
        &["callers): [site](site.md)\n", "(no known owner)"],
    );
    for file in ["index.md", "site.md"] {
        assert_eq!(files[file].matches("core").count(), 1, "{}", files[file]);
    }
}

#[test]
fn public_hosts_stand_apart_tie_nobody_and_are_drawn_as_one() {
    let hosts = ["maps.acme.io", "mail.acme.io", "pay.acme.io"];
    let settings = hosts.map(|host| format!("{}_URL=https://{host}", &host[..3]));
    let mut compose = "services:\n".to_owned();
    for name in ["left", "right"] {
        compose += &format!("  {name}: {{image: {name}, environment: {settings:?}}}\n");
    }
    let files = Project::with(&[("compose.yaml", &compose)]).build();
    assert_has(
        &files["left.md"],
        &["## External hosts\n\n- mail.acme.io at"],
    );
    assert_lacks(&files["left.md"], &["right", "## Data"]);
    assert_has(&files["index.mmd"], &["and 2 more hosts"]);
}

/// Services that each call the next.
fn chain(services: usize) -> String {
    let mut graph = String::new();
    for n in 1..services {
        graph += &format!("[service.s{n}]\ncalls = 's{}'\n", n + 1);
    }
    graph + &format!("[service.s{services}]\n")
}

#[test]
fn an_overview_runs_the_way_in_which_it_is_narrower() {
    for (graph, setting, direction, is_tight) in [
        (chain(3), "# Defaults", "LR", false),
        (chain(12), "# Defaults", "LR", true),
        (chain(20), "# Defaults", "TB", true),
        (chain(20), "output.mermaid.direction = 'LR'", "LR", true),
    ] {
        let files = Project::with(&[(TOML, &graph), ("forge.toml", setting)]).build();
        assert_has(&files["index.mmd"], &[&format!("flowchart {direction}\n")]);
        assert_eq!(files["index.mmd"].starts_with("---\nconfig:"), is_tight);
        assert!(files["s1.mmd"].starts_with("flowchart LR\n"));
    }
}

#[test]
fn an_overview_has_one_arrow_to_a_queue_and_back() {
    let graph = "[queue.bus]\n[service.a]\npublishes = 'bus'\nsubscribes = 'bus'\n\
        [service.b]\nsubscribes = 'bus'\n";
    let files = Project::with(&[(TOML, graph)]).build();
    let arrows = [
        "n_a <-->|\"publishes, consumes\"| n_bus",
        "n_bus -->|\"consumed by\"| n_b",
    ];
    assert_has(&files["index.mmd"], &arrows);
    assert_eq!(files["index.mmd"].matches("->").count(), 2);
}

#[test]
fn a_sure_use_does_not_make_a_possible_write_look_sure() {
    let graph = r#"{
        "nodes": [{"id": "service:x:a"}, {"id": "database:x:db"}],
        "edges": [
            {"source": "service:x:a", "target": "database:x:db", "type": "USES"},
            {"source": "service:x:a", "target": "database:x:db", "type": "WRITES",
                "metadata": {"confidence": 0.5}}
        ]}"#;
    let files = Project::with(&[(".forge/graph.json", graph)]).build();
    assert_has(&files["index.mmd"], &["n_a -->|\"possibly writes\"| n_db"]);
    assert_has(&files["a.md"], &["- Possibly writes db"]);
}
