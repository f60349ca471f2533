//! Seeded mutations of valid sources: whatever the bytes, reading gives a graph or a problem, never
//! a panic.

use std::sync::Arc;

use crate::config::Config;
use crate::link::link;
use crate::problem::Result;
use crate::read::{Neighbours, Origin, Outcome, SourceFile, read};

const SAMPLES: [(&str, &str); 8] = [
    (
        "graph.json",
        r#"{"nodes":[{"id":"service:x:a","type":"service","display_name":"é","attributes":{"k":[1,{"u":"x://a:b@c"}]},
        "business_context":{"gotchas":["g"],"notes":{"n":1}},"metadata":{"source_file":"/root/a","source_line":1}}],
        "edges":[{"source":"service:x:a","target":"database:x:b","type":"READS","metadata":{"evidence":["a:1"]}}]}"#,
    ),
    (
        "graph.toml",
        "[service.a]\nnotes = { n = 1.5 }\nunlink = ['b']\ncalls = ['b', { to = 'é', path = '/x' }]\n[queue.b]\nsource_line = 0x1\n",
    ),
    (
        "compose.yaml",
        "x-a: &a {image: 'redis:${V:-7}'}\ninclude: [compose.yaml]\nservices:\n  a: {<<: *a, extends: b, ports: ['80:80'], env_file: .env}\n  \
         b: {build: {context: ., dockerfile: é/D}, links: ['a:c'], command: 'nc -z a 80', environment: [A_URL=http://u:p@a:1/$X, B]}\n",
    ),
    (
        "pods.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata: {name: a, labels: {x: y}}\nspec: {containers: [{args: ['$(A)'], env: [{name: A, value: 'b.c.svc:1'}]}]}\n\
         ---\napiVersion: v1\nkind: Service\nmetadata: {name: b, namespace: c}\nspec: {selector: {x: y}}\n",
    ),
    (
        "catalog-info.yaml",
        "apiVersion: backstage.io/v1\nkind: Component\nmetadata: {name: a}\nspec: {owner: 'g:d/é', dependsOn: ['resource:d/b', c]}\n",
    ),
    (
        "traces.json",
        r#"{"data":[{"parent":"a","child":"é","callCount":18446744073709551615},{"parent":"a","child":"é","callCount":1}]}"#,
    ),
    (
        "code.json",
        r#"{"directed":true,"nodes":[{"id":1,"line":"L4","file":"é"}],"links":[{"source":1,"target":[2],"relation":"x"}]}"#,
    ),
    (".env", "export A=\"é\nB='x' # y\nC=${A:-${B}}$$\n"),
];
const PIECES: [&str; 18] = [
    "\"", "'", "{", "}", "[", "]", ":", ",", "\n", " ", "é", "${", "$(", "*a", "null", "\\u0000",
    "\u{feff}", "-",
];

/// Every path leads to the mutated file itself.
struct Mirror(Arc<SourceFile>);

impl Neighbours for Mirror {
    fn file(&self, _: &str) -> Result<Option<Arc<SourceFile>>> {
        Ok(Some(self.0.clone()))
    }

    fn shared_file(&self, path: &str) -> Result<Option<Arc<SourceFile>>> {
        self.file(path)
    }

    fn is_candidate(&self, _: &str) -> bool {
        false
    }

    fn matching(&self, pattern: &str) -> Result<Arc<[String]>> {
        Ok([pattern.to_owned()].into())
    }
}

fn read_and_link(path: &str, bytes: &[u8]) -> Result<()> {
    let open = |path, bytes: &[u8]| SourceFile::new(path, bytes, Origin::Named, &"/root".into());
    let mirror = Mirror(Arc::new(open(path, bytes)));
    let plain = open("compose.yaml", b"services: {z: {environment: [C]}}");
    let mut sources = Vec::new();
    for file in [&plain, &mirror.0] {
        match read(file, &[], &mirror) {
            Outcome::Source(_, facts) => sources.push(facts),
            Outcome::Broken(problem) => return Err(problem),
            Outcome::Variables | Outcome::Foreign(_) => {}
        }
    }
    let mut settings = Config::default().link_settings();
    settings.aliases.insert("a".into(), vec!["b".into()]);
    link(&sources, &settings).map(drop)
}

#[test]
fn no_mutation_of_a_source_causes_a_panic() {
    let (mut random, mut accepted, mut refused) = (fastrand::Rng::with_seed(1), 0, 0);
    for (path, sample) in SAMPLES.into_iter().cycle().take(24_000) {
        let mut bytes = sample.as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=bytes.len());
            let span = start..bytes.len().min(start + random.usize(..8));
            let new = match random.u8(..8) {
                0 => vec![random.u8(..)],
                1 => bytes[span.clone()].repeat(3),
                2 | 3 => Vec::new(),
                _ => PIECES[random.usize(..PIECES.len())].into(),
            };
            bytes.splice(span, new);
        }
        match read_and_link(path, &bytes) {
            Ok(()) => accepted += 1,
            Err(problem) => {
                assert!(
                    problem.place.is_some() && !problem.hint.is_empty(),
                    "{problem}"
                );
                refused += 1;
            }
        }
    }
    assert!(
        accepted > 1000 && refused > 1000,
        "the mutations reach too little: {accepted} and {refused}"
    );
}
