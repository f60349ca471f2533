//! A synthetic monorepo. Its services are written in four languages, call each other's routes,
//! publish events and keep tables. The rest of its files are what fills a real repository: code
//! that concerns no other service, tests and documents.

use std::fs;
use std::path::Path;

use fastrand::Rng;

pub const SERVICES: usize = 1_000;
const TEAM: usize = 10;
/// A manifest, a project file, and the code of the routes, the calls and the store.
const FILES_OF_A_SERVICE: usize = 5;
const FILES_IN_A_FOLDER: usize = 12;
const DOMAINS: &str = "order payment user catalog search shipping billing stock review cart \
    pricing fraud ledger loyalty media geo identity tax refund support";
const ROLES: &str = "api desk hub sync index planner board feed mailer checker";

/// The texts of one language. `§name` and the like stand for what differs between files.
struct Stack {
    extension: &'static str,
    project_file: (&'static str, &'static str),
    routes: &'static str,
    calls_start: &'static str,
    call: &'static str,
    calls_end: &'static str,
    store: &'static str,
    /// The start of a file of other code, one of its functions, and its end.
    plain: [&'static str; 3],
    /// A function that builds a path, so that forge must parse its file and keep facts of it.
    telling: &'static str,
}

const STACKS: [Stack; 4] = [
    Stack {
        extension: "ts",
        project_file: (
            "package.json",
            r#"{"name":"§name","scripts":{"start":"node src/routes.js"},"dependencies":{"express":"4"}}"#,
        ),
        routes: "import express from 'express';\nimport { Kafka } from 'kafkajs';\n\n\
            const app = express();\nconst producer = new Kafka({ brokers: [process.env.KAFKA_BROKERS] }).producer();\n\
            app.get('/§name/:id', show);\napp.post('/§name', async (request) => {\n  \
            await producer.send({ topic: '§team.changed', messages: [request.body] });\n});\napp.listen(8080);\n",
        calls_start: "import axios from 'axios';\n\n",
        call: "export const ask§number = (id: string) => axios.get(`${process.env.§KEY}/§peer/${id}`);\n",
        calls_end: "",
        store: "import { Pool } from 'pg';\n\nconst pool = new Pool({ connectionString: process.env.DATABASE_URL });\n\
            export const load = (id: string) => pool.query('SELECT * FROM §table WHERE id = $1', [id]);\n\
            export const save = (id: string) => pool.query('INSERT INTO §table (id) VALUES ($1)', [id]);\n",
        plain: [
            "",
            "export function sum§number(items: number[]): number {\n  let total = 0;\n  \
            for (const item of items) {\n    total += item > §number ? item * 2 : item;\n  }\n  return total;\n}\n\n",
            "",
        ],
        telling: "export const imageUrl§number = (name: string) => `/images/§number/${name}`;\n",
    },
    Stack {
        extension: "py",
        project_file: ("requirements.txt", "fastapi\nuvicorn\n"),
        routes: "import os\n\nfrom fastapi import FastAPI\nfrom kafka import KafkaConsumer\n\napp = FastAPI()\n\
            changes = KafkaConsumer(\"§team.changed\", bootstrap_servers=os.environ[\"KAFKA_BROKERS\"])\n\n\n\
            @app.get(\"/§name/{id}\")\ndef show(id):\n    return id\n\n\n@app.post(\"/§name\")\ndef create(body):\n    return body\n",
        calls_start: "import os\n\nimport requests\n",
        call: "\n\ndef ask§number(id):\n    return requests.get(os.environ[\"§KEY\"] + f\"/§peer/{id}\")\n",
        calls_end: "",
        store: "import os\n\nimport psycopg\n\ndatabase = psycopg.connect(os.environ[\"DATABASE_URL\"])\n\n\n\
            def load(id):\n    return database.execute(\"SELECT * FROM §table WHERE id = %s\", [id])\n",
        plain: [
            "",
            "def sum§number(items):\n    total = 0\n    for item in items:\n        \
            total += item * 2 if item > §number else item\n    return total\n\n\n",
            "",
        ],
        telling: "def image_url§number(name):\n    return f\"/images/§number/{name}\"\n",
    },
    Stack {
        extension: "go",
        project_file: ("go.mod", "module example.com/§name\n\ngo 1.22\n"),
        routes: "package main\n\nimport (\n\t\"net/http\"\n)\n\nfunc main() {\n\thttp.HandleFunc(\"GET /§name/{id}\", show)\n\t\
            http.HandleFunc(\"POST /§name\", create)\n\thttp.ListenAndServe(\":8080\", nil)\n}\n",
        calls_start: "package main\n\nimport (\n\t\"net/http\"\n\t\"os\"\n)\n",
        call: "\nfunc ask§number(id string) {\n\thttp.Get(os.Getenv(\"§KEY\") + \"/§peer/\" + id)\n}\n",
        calls_end: "",
        store: "package main\n\nimport (\n\t\"database/sql\"\n\t\"os\"\n)\n\nfunc load(id string) {\n\t\
            database, _ := sql.Open(\"postgres\", os.Getenv(\"DATABASE_URL\"))\n\t\
            database.Query(\"SELECT * FROM §table WHERE id = $1\", id)\n}\n",
        plain: [
            "package part\n\n",
            "func sum§number(items []int) int {\n\ttotal := 0\n\tfor _, item := range items {\n\t\t\
            if item > §number {\n\t\t\ttotal += item * 2\n\t\t}\n\t}\n\treturn total\n}\n\n",
            "",
        ],
        telling: "func imageUrl§number(name string) string {\n\treturn \"/images/§number/\" + name\n}\n",
    },
    Stack {
        extension: "java",
        project_file: (
            "pom.xml",
            "<project><artifactId>§name</artifactId><dependencies><dependency><groupId>org.springframework.boot</groupId>\
            <artifactId>spring-boot-starter-web</artifactId></dependency></dependencies></project>\n",
        ),
        routes: "@RestController\nclass Routes {\n    @GetMapping(\"/§name/{id}\")\n    String show(@PathVariable String id) { return id; }\n\n    \
            @PostMapping(\"/§name\")\n    void create(@RequestBody String body) {}\n\n    \
            @KafkaListener(topics = \"§team.changed\")\n    void changed(String message) {}\n}\n",
        calls_start: "class Calls {\n    private RestTemplate restTemplate;\n",
        call: "\n    String ask§number(String id) {\n        \
            return restTemplate.getForObject(System.getenv(\"§KEY\") + \"/§peer/\" + id, String.class);\n    }\n",
        calls_end: "}\n",
        store: "class Store {\n    private JdbcTemplate jdbc;\n\n    void save(String id) {\n        \
            jdbc.update(\"INSERT INTO §table (id) VALUES (?)\", id);\n    }\n}\n",
        plain: [
            "class Part§number {\n",
            "    int sum§number(int[] items) {\n        int total = 0;\n        for (int item : items) {\n            \
            total += item > §number ? item * 2 : item;\n        }\n        return total;\n    }\n\n",
            "}\n",
        ],
        telling: "    String imageUrl§number(String name) {\n        return \"/images/§number/\" + name;\n    }\n",
    },
];

const MANIFEST: &str = "apiVersion: v1\nkind: Service\nmetadata: {name: §name}\nspec:\n  selector: {app: §name}\n  \
    ports: [{port: 8080}]\n---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: §name}\nspec:\n  template:\n    \
    metadata:\n      labels: {app: §name}\n    spec:\n      containers:\n        - name: §name\n          \
    image: example.com/§name:1\n          env:\n            - {name: KAFKA_BROKERS, value: 'kafka:9092'}\n            \
    - {name: DATABASE_URL, value: 'postgres://§team-db:5432/main'}\n";

/// One service, and those that it calls.
pub struct Service {
    number: usize,
    peers: Vec<usize>,
}

/// The same services, however many files there are around them.
pub fn services(count: usize) -> Vec<Service> {
    let mut random = Rng::with_seed(1);
    let mut all = Vec::new();
    for number in 0..count {
        let mut peers = Vec::new();
        for _ in 0..random.usize(1..=3) {
            peers.push(number / TEAM * TEAM + random.usize(..TEAM));
        }
        // The first services of the first teams are the popular ones.
        peers.push((random.f64().powi(3) * (count / TEAM) as f64) as usize * TEAM);
        peers.retain(|peer| *peer != number);
        peers.sort_unstable();
        peers.dedup();
        all.push(Service { number, peers });
    }
    all
}

pub fn generate(root: &Path, services: &[Service], files: usize) {
    write(root, ".gitignore", "node_modules/\ncoverage.json\n");
    for service in services {
        service.write_own_files(root);
        for number in 0..files / services.len() - FILES_OF_A_SERVICE {
            service.write_filler(root, number);
        }
    }
}

impl Service {
    pub fn name(&self) -> String {
        name_of(self.number)
    }

    pub fn calls_file(&self) -> String {
        self.code_file("src/calls")
    }

    /// The file of its calls, perhaps without the last.
    pub fn calls(&self, is_whole: bool) -> String {
        let stack = self.stack();
        let count = self.peers.len().saturating_sub(usize::from(!is_whole));
        let mut text = stack.calls_start.to_owned();
        for &peer in &self.peers[..count] {
            let call = self.fill(stack.call, peer).replace("§KEY", &key_of(peer));
            text += &call.replace("§peer", &name_of(peer));
        }
        text + stack.calls_end
    }

    fn write_own_files(&self, root: &Path) {
        let (name, stack) = (self.name(), self.stack());
        let mut manifest = self.fill(MANIFEST, 0);
        for &peer in &self.peers {
            let (key, host) = (key_of(peer), name_of(peer));
            manifest += &format!("            - {{name: {key}, value: 'http://{host}:8080'}}\n");
        }
        write(root, &format!("deploy/{name}.yaml"), &manifest);
        let (project_file, project) = stack.project_file;
        write(
            root,
            &format!("services/{name}/{project_file}"),
            &self.fill(project, 0),
        );
        write(
            root,
            &self.code_file("src/routes"),
            &self.fill(stack.routes, 0),
        );
        write(
            root,
            &self.code_file("src/store"),
            &self.fill(stack.store, 0),
        );
        write(root, &self.calls_file(), &self.calls(true));
    }

    /// Of ten files, five are plain code, two are code that forge must parse, two are tests, and
    /// one is a document.
    fn write_filler(&self, root: &Path, number: usize) {
        let [start, function, end] = self.stack().plain;
        let mut text = self.fill(start, number);
        for own in 0..8 {
            text += &self.fill(function, number * 8 + own);
        }
        if matches!(number % 10, 5 | 6) {
            text += &self.fill(self.stack().telling, number);
        }
        let folder = number / FILES_IN_A_FOLDER;
        let path = match number % 10 {
            0..=6 => self.code_file(&format!("src/part{folder}/sums{number}")),
            7 | 8 => self.code_file(&format!("tests/sums{number}")),
            _ => format!("services/{}/docs/note{number}.md", self.name()),
        };
        write(root, &path, &(text + end));
    }

    fn stack(&self) -> &'static Stack {
        &STACKS[self.number % STACKS.len()]
    }

    fn code_file(&self, stem: &str) -> String {
        format!("services/{}/{stem}.{}", self.name(), self.stack().extension)
    }

    fn fill(&self, text: &str, number: usize) -> String {
        let team = team_of(self.number);
        text.replace("§name", &self.name())
            .replace("§team", &team)
            .replace("§table", &format!("{team}_items{}", self.number % 3))
            .replace("§number", &number.to_string())
    }
}

/// Such as `cartb`: a domain, and letters that tell its teams apart.
fn team_of(service: usize) -> String {
    let domains: Vec<&str> = DOMAINS.split_whitespace().collect();
    let team = service / TEAM;
    let digits = (team / domains.len()).to_string().into_bytes();
    let letters = digits.iter().map(|digit| char::from(digit - b'0' + b'a'));
    domains[team % domains.len()]
        .chars()
        .chain(letters)
        .collect()
}

fn name_of(service: usize) -> String {
    let role = ROLES.split_whitespace().nth(service % TEAM).unwrap();
    format!("{}-{role}", team_of(service))
}

fn key_of(service: usize) -> String {
    name_of(service).to_uppercase().replace('-', "_") + "_URL"
}

pub fn write(root: &Path, path: &str, text: &str) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
