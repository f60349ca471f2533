//! The ways in which code reaches an endpoint, a topic or a table without naming it in one place.

mod calls;
mod programs;
mod routes;
mod tables;
mod topics;

use crate::harness::*;

const STOCK: &str = "from flask import Flask
app = Flask(__name__)

@app.get('/api/items/<id>')
def item(id):
    return id
";
const ITEM_CALL: &str = "user CALLS GET /api/items/{id}";
const GATEWAY: &str = "server { location /stock/ { proxy_pass http://stock:5000/; } }";

/// `user` has these files. `stock` serves an item, and so does `decoy` if a path is not to tell.
fn system(files: &[(&str, &str)], has_decoy: bool) -> Project {
    let compose = "services:
  user: {build: ./user, environment: ['STOCK_URL=http://stock:5000']}
  stock: {build: ./stock}
  decoy: {build: ./decoy}
  gate: {image: nginx, volumes: ['./gate/nginx.conf:/etc/nginx/conf.d/default.conf']}";
    let project = Project::with(&[
        ("compose.yaml", compose),
        ("gate/nginx.conf", GATEWAY),
        ("stock/app.py", STOCK),
        ("decoy/app.py", if has_decoy { STOCK } else { "" }),
    ]);
    for (path, text) in files {
        project.write(&format!("user/{path}"), text);
    }
    project
}

/// Says which links are missing, with all that there are.
fn missing(project: &Project, expected: &[&str]) -> Option<String> {
    let links = project.links();
    let is_there = |link: &&str| links.iter().any(|own| own == link);
    (!expected.iter().all(is_there)).then(|| format!("{expected:?} in {links:?}"))
}

/// The links of `user` that have this verb, without their start.
fn targets(project: &Project, verb: &str) -> Vec<String> {
    let start = format!("user {verb} ");
    let links = project.links().into_iter();
    links
        .filter_map(|link| Some(link.strip_prefix(&start)?.to_owned()))
        .collect()
}
