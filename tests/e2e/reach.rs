//! Which endpoints and jobs run a line, and what each program runs of one code base.

use crate::harness::*;

/// Each has two endpoints. Only `GET /crates` leads to the line with `HERE`, by way of another file.
const SYSTEMS: [&[(&str, &str)]; 8] = [
    &[
        (
            "app.py",
            "from flask import Flask\nfrom store import Store\napp = Flask(__name__)\nstore = Store()\n\
            @app.get('/crates')\ndef crates():\n    return store.all()\n\
            @app.get('/lids')\ndef lids():\n    return store.lids()\n",
        ),
        (
            "store.py",
            "class Store:\n    def all(self):\n        return self.rows()\n    def lids(self):\n        return 2\n    def rows(self):\n        return HERE\n",
        ),
    ],
    &[
        (
            "app.ts",
            "import express from 'express';\nimport { rows, lids } from './store';\nconst app = express();\n\
            app.get('/crates', (_, reply) => {\n  reply.json(rows());\n});\napp.get('/lids', lids);\n",
        ),
        (
            "store.ts",
            "export function rows() {\n  return HERE;\n}\nexport function lids() {}\n",
        ),
    ],
    &[
        ("go.mod", "module depot\n"),
        (
            "main.go",
            "package main\nimport \"net/http\"\ntype Rows interface { All() }\nvar rows Rows\n\
            func crates() { rows.All() }\nfunc lids() {}\n\
            func main() {\nhttp.HandleFunc(\"GET /crates\", crates)\nhttp.HandleFunc(\"GET /lids\", lids)\n}\n",
        ),
        (
            "store.go",
            "package main\ntype store struct{}\nfunc (s store) All() {\nprintln(HERE)\n}\n",
        ),
    ],
    &[
        (
            "Api.java",
            "import org.springframework.web.bind.annotation.*;\n@RestController class Api {\nRows rows;\n\
            @GetMapping(\"/crates\") int crates() { return rows.all(); }\n\
            @GetMapping(\"/lids\") int lids() { return 2; }\n}\ninterface Rows { int all(); }\n",
        ),
        (
            "Store.java",
            "class Store implements Rows {\npublic int all() {\nreturn HERE;\n}\n}\n",
        ),
    ],
    &[
        (
            "Api.kt",
            "import org.springframework.web.bind.annotation.*\n@RestController\nclass Api(val store: Store) {\n\
            @GetMapping(\"/crates\")\nfun crates() = store.all()\n@GetMapping(\"/lids\")\nfun lids() = 2\n}\n",
        ),
        (
            "Store.kt",
            "class Store {\nfun all() = query().map { it.toCrate() }\nprivate fun Row.toCrate() =\nHERE\n}\n",
        ),
    ],
    &[
        (
            "Api.cs",
            "public class Api(Store store) : ControllerBase {\n[HttpGet(\"/crates\")] public int Crates() => store.All();\n\
            [HttpGet(\"/lids\")] public int Lids() => 2;\n}\n",
        ),
        (
            "Store.cs",
            "public class Store {\npublic int All() {\nreturn HERE;\n}\n}\n",
        ),
    ],
    &[
        (
            "config/routes.rb",
            "Rails.application.routes.draw do\nscope module: :yard do\nresources :crates, only: :index\n\
            get 'lids', to: 'crates#lids'\nend\nend\n",
        ),
        (
            "app/controllers/yard/crates_controller.rb",
            "class Yard::CratesController\ndef index\nStore.new.all\nend\ndef lids\nend\nend\n",
        ),
        (
            "app/models/store.rb",
            "class Store\ndef all\nHERE\nend\nend\n",
        ),
    ],
    &[
        (
            "routes/web.php",
            "<?php\nuse App\\Crates;\nRoute::get('crates', [Crates::class, 'index']);\n\
            Route::get('lids', [Crates::class, 'lids']);\n",
        ),
        (
            "app/Crates.php",
            "<?php\nnamespace App;\nclass Crates {\nfunction __construct(private Store $store) {}\n\
            function index() { return $this->store->all(); }\nfunction lids() {}\n}\n",
        ),
        (
            "app/Store.php",
            "<?php\nnamespace App;\nclass Store {\nfunction all() {\nreturn HERE;\n}\n}\n",
        ),
    ],
];

fn starts(project: &Project, place: &str) -> Vec<String> {
    let answer = project.json(&format!("impact --for {place} -f json"));
    let starts = items(&answer["starts"]).iter();
    starts.map(|node| text(&node["name"]).to_owned()).collect()
}

#[test]
fn a_line_starts_from_the_endpoints_that_run_it() {
    for files in SYSTEMS {
        let project = Project::with(&[("compose.yaml", "services: {depot: {build: ./depot}}")]);
        for (path, code) in files {
            project.write(&format!("depot/{path}"), code);
        }
        let (path, code) = files[files.len() - 1];
        let line = code.lines().position(|line| line.contains("HERE")).unwrap() + 1;
        assert_eq!(
            starts(&project, &format!("depot/{path}:{line}")),
            ["GET /crates"],
            "{path}"
        );
        assert!(
            project.links().contains(&"depot OWNS GET /lids".into()),
            "{path}"
        );
    }
}

fn server_and_worker() -> Project {
    let compose = "services:
  api: {build: ./depot, command: gunicorn app:app}
  worker: {build: ./depot, command: celery -A jobs worker}
  tax: {image: x/tax}
  post: {image: x/post}";
    let app = "from flask import Flask\nfrom jobs import notify\nfrom clients import rate\napp = Flask(__name__)
@app.post('/crates')\ndef create():\n    notify.delay(rate())\n";
    let jobs = "from celery import shared_task\nfrom clients import mail
@shared_task\ndef notify(rate):\n    mail()\n";
    let clients = "import requests
def rate():\n    return requests.get('http://tax/rate')
def mail():\n    return requests.post('http://post/letters')\n";
    Project::with(&[
        ("compose.yaml", compose),
        ("depot/app.py", app),
        ("depot/jobs.py", jobs),
        ("depot/clients.py", clients),
        ("depot/static/page.js", "fetch('http://tax/table');\n"),
    ])
}

#[test]
fn a_server_and_a_worker_each_make_only_their_own_calls() {
    let mut calls = server_and_worker().links();
    calls.retain(|link| link.contains(" CALLS "));
    assert_eq!(calls, ["api CALLS tax", "worker CALLS post"]);
}

#[test]
fn a_line_of_a_job_starts_from_the_job_and_not_from_who_enqueues_it() {
    let project = server_and_worker();
    assert_eq!(starts(&project, "depot/clients.py:5"), ["notify"]);
    assert_eq!(starts(&project, "depot/clients.py:3"), ["POST /crates"]);
}

#[test]
fn a_limit_leaves_a_gap_on_the_page_and_in_explain() {
    let names = (1..100).map(|number| format!("const c{number} = c{} + '';\n", number - 1));
    let code = format!(
        "const c0 = 'http://tax';\n{}fetch(c99 + '/rate');\n",
        String::from_iter(names)
    );
    let project = Project::with(&[
        (
            "compose.yaml",
            "services: {depot: {build: ./depot}, tax: {image: x/tax}}",
        ),
        ("depot/app.js", &code),
    ]);
    assert_has(
        &project.ok("explain"),
        &["depot/app.js:101", "too many parts"],
    );
    assert_has(&project.ok("map -s depot"), &["the code in app.js"]);
}
