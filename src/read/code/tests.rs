//! Code that is unfinished, or that nobody would write by hand.

use super::*;
use crate::facts::Fact;

/// Marks where unfinished code is put in.
const GAP: &str = "GAP";

/// A file's name, its text with a gap between two things that it does, and code to type there.
const UNFINISHED: [(&str, &str, &str); 9] = [
    (
        "a.js",
        "const app = express();\napp.get('/a', (q, r) => {\n  r.end();\n});\nGAP\n\
         app.post('/b', (q, r) => {\n  fetch('http://b/c');\n});\n",
        "function add(one, two) {\n  const sum = total(one, \"x\");\n  return sum;\n}",
    ),
    (
        "a.py",
        "app = FastAPI()\n\n@app.get('/a')\ndef a():\n    pass\n\nGAP\n\n\
         @app.post('/b')\ndef b():\n    requests.get('http://b/c')\n",
        "def add(one, two):\n    sum = total(one, \"x\")\n    return sum",
    ),
    (
        "a.go",
        "package a\n\nimport \"net/http\"\n\nfunc a() {\n\thttp.HandleFunc(\"/a\", a)\n}\n\nGAP\n\n\
         func b() {\n\thttp.Get(\"http://b/c\")\n}\n",
        "func add(one int) int {\n\tsum := total(one, \"x\")\n\treturn sum\n}",
    ),
    (
        "A.java",
        "@RequestMapping(\"/v1\")\nclass A {\n  @GetMapping(\"/a\")\n  void a() {}\n\n  GAP\n\n  \
         @PostMapping(\"/b\")\n  void b() {\n    restTemplate.put(\"http://b/c\");\n  }\n}\n",
        "int add(int one) {\n    int sum = total(one, \"x\");\n    return sum;\n  }",
    ),
    (
        "A.kt",
        "@RequestMapping(\"/v1\")\nclass A {\n  @GetMapping(\"/a\")\n  fun a() {}\n\n  GAP\n\n  \
         @PostMapping(\"/b\")\n  fun b() {\n    restTemplate.put(\"http://b/c\")\n  }\n}\n",
        "fun add(one: Int): Int {\n    val sum = total(one, \"x\")\n    return sum\n  }",
    ),
    (
        "A.cs",
        "[Route(\"v1\")]\nclass A\n{\n  [HttpGet(\"a\")]\n  void One() {}\n\n  GAP\n\n  \
         [HttpPost(\"b\")]\n  void Two()\n  {\n    bus.Publish(new Sent());\n  }\n}\n",
        "int Add(int one)\n  {\n    var sum = Total(one, \"x\");\n    return sum;\n  }",
    ),
    (
        "a.rs",
        "fn a() {\n    reqwest::get(\"http://b/a\");\n}\n\nGAP\n\n\
         fn b() {\n    reqwest::get(\"http://b/c\");\n}\n",
        "fn add(one: u8) -> u8 {\n    let sum = total(one, \"x\");\n    sum\n}",
    ),
    (
        "a.rb",
        "require 'sinatra'\n\nget '/a' do\n  1\nend\n\nGAP\n\n\
         post '/b' do\n  HTTParty.get('http://b/c')\nend\n",
        "def add(one, two)\n  sum = total(one, \"x\")\n  sum\nend",
    ),
    (
        "a.php",
        "<?php\nRoute::get('/a', 'a');\n\nGAP\n\nRoute::post('/b', function () {\n  \
         Http::get('http://b/c');\n});\n",
        "function add($one) {\n  $sum = total($one, \"x\");\n  return $sum;\n}",
    ),
];

fn facts(file: &str, text: &str) -> Facts {
    facts_of(&Place::file(file), text, RuleBook::built_in(), &Vec::new()).unwrap_or_default()
}

/// Each effect's verb, target and detail.
fn effects(file: &str, text: &str) -> Vec<String> {
    let facts = facts(file, text);
    let effects = facts.iter().filter_map(|(fact, _)| match fact {
        Fact::Does(effect) => Some(format!(
            "{:?} {:?} {:?}",
            effect.verb, effect.target, effect.detail
        )),
        _ => None,
    });
    effects.collect()
}

#[test]
fn a_function_that_is_being_typed_loses_no_other_facts() {
    let mut faults = Vec::new();
    for (file, around, function) in UNFINISHED {
        let whole = effects(file, &around.replace(GAP, function));
        assert!(whole.len() >= 2, "{file}: {whole:?}");
        // Kotlin takes the next declaration for the rest of a header that has no brace yet.
        let first = if file == "A.kt" {
            function.find('{').unwrap()
        } else {
            0
        };
        for end in first..function.len() {
            if effects(file, &around.replace(GAP, &function[..end])) != whole {
                faults.push(format!("{file}: {:?}", &function[..end]));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_broken_type_spares_the_last_one_even_without_a_line_end() {
    for count in 1..8 {
        let fields = "\tName string `env:\"NAME\"`\n".repeat(count);
        let text = format!(
            "package a\n\ntype Half\n{fields}}}\n\ntype Search struct {{\n\
             {fields}\tUrl string `env:\"SEARCH_URL\"`\n}}"
        );
        let facts = facts("a.go", &text);
        let (summary, _) = facts.summary().unwrap();
        let is_bound = summary
            .bindings
            .iter()
            .any(|binding| summary.symbols[binding.symbol.index()].name == "Url");
        assert!(is_bound, "{text}");
    }
}

#[test]
fn no_rule_applies_to_files_that_machines_made() {
    let minified = "fetch('/a');".repeat(1_000);
    for (file, text, is_read) in [
        ("a.js", "fetch('/a');\n", true),
        ("a.js", minified.as_str(), false),
        ("a.min.js", "fetch('/a');\n", false),
        ("a.js", "\0\0fetch('/a');\n", false),
        ("a.go", "// Code generated by protoc. DO NOT EDIT.\n", false),
        ("a.go", "// Code generated by sqlc. DO NOT EDIT.\n", true),
        ("A.cs", "// <auto-generated />\n", false),
        ("a_pb2.py", "", false),
        ("third_party/a.py", "", false),
        ("a.test.ts", "", false),
    ] {
        assert_eq!(
            selection::wants(file)
                && selection::is_worth_reading(file, text)
                && !selection::is_generated(Grammar::of(file).unwrap().language, file, text),
            is_read,
            "{file}"
        );
    }
}

#[test]
fn a_file_that_no_rule_concerns_has_a_summary() {
    let facts = facts("A.java", "class A { int size; }");
    let names = facts
        .summary()
        .unwrap()
        .0
        .symbols
        .iter()
        .map(|symbol| symbol.name.as_str());
    assert_eq!(Vec::from_iter(names), ["", "A", "size"]);
}

#[test]
fn a_huge_file_is_admitted_to_be_unread() {
    let facts = facts("a.js", &"fetch('/a');\n".repeat(MAX_BYTES / 10));
    assert_eq!(facts.unread.len(), 1);
}

#[test]
fn deep_nesting_crashes_nothing_and_spares_what_comes_before_it() {
    const DEPTH: usize = 1_000;
    let shapes = [
        ("x = ", "(", "1", ")"),
        ("x = ", "[", "1", "]"),
        ("x = ", "f(", "1", ")"),
        ("x = ", "f(a = ", "1", ")"),
        ("x = ", "{a: ", "1", "}"),
        ("x = ", "", "a", ".b()"),
        ("x = ", "", "a", ".b"),
        ("x = ", "", "'/a'", " + b"),
        ("x = ", "() => ", "1", ""),
        ("", "class A { ", "", "}"),
        ("", "@A(", "", ")"),
        ("", "A<", "B", ">"),
        ("", "x = x + x;\n", "", ""),
        ("", "x = f(x, x);\n", "", ""),
        ("", "{", "", ""),
    ];
    for (file, around, _) in UNFINISHED {
        let before = around.replace(GAP, "");
        let expected = effects(file, &before);
        for (start, open, middle, close) in shapes {
            let nested = [start, &open.repeat(DEPTH), middle, &close.repeat(DEPTH)].concat();
            let text = format!("{before}\n{nested};\n");
            let is_admitted = || !facts(file, &text).unread.is_empty();
            assert!(
                effects(file, &text) == expected || is_admitted(),
                "{file}: {open}{close}"
            );
        }
    }
}

#[test]
fn no_credential_is_among_the_facts() {
    for (file, text) in [
        ("a.js", "const url = 'postgres://app:hunter2@db/a';"),
        ("a.js", "const password = 'hunter2'; fetch('/a');"),
        ("a.js", "connect({ url: '/a', token: 'hunter2' });"),
        ("a.py", "url = os.getenv('DB_PASSWORD', 'hunter2')"),
        ("a.py", "login('http://a/b', 'admin', 'hunter2')"),
        (
            "A.java",
            "class A { @Value(\"${db.password:hunter2}\") String url; }",
        ),
        (
            "A.cs",
            "var url = new NpgsqlConnection(\"Host=db;Password=hunter2\");",
        ),
        (
            "a.go",
            "package a\nvar url = Options{Addr: \"a:1\", Password: \"hunter2\"}",
        ),
    ] {
        let facts = facts(file, text);
        assert!(!facts.is_empty(), "{text}");
        assert!(!format!("{facts:?}").contains("hunter2"), "{text}");
    }
}
