//! The commands that start a project: `init` and `demo`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::delegation;
use super::outcome::{Status, print};
use crate::config::{self, Config};
use crate::daemon;
use crate::daemon::Milestone;
use crate::os::git::Git;
use crate::os::paths;
use crate::problem::{Place, Problem, Result};
use crate::project::{DiffRequest, compare};
use crate::project::{Disk, Flags, GRAPH_TOML, Loader, Project, no_sources};
use crate::render::ChangesFormat;
use crate::select::DeltaScope;
use crate::text;

const EXAMPLE_CONFIG: &str = include_str!("../../forge.toml.example");
const LINES_ON: &str = "lines = true                 #";
const LINES_OFF: &str = "lines = false                # true by default:";
const EXAMPLE_GRAPH: &str = include_str!("demo.toml");
/// The file of the demo that has the field to rename.
const EXAMPLE_ROUTES: &str = "services/reviews/app.py";
/// The part of the demo that is read from code: each file's path and text.
const EXAMPLE_CODE: [(&str, &str); 8] = [
    (
        "web/storefront/package.json",
        include_str!("demo/web/storefront/package.json"),
    ),
    (
        "web/storefront/lib/reviews.ts",
        include_str!("demo/web/storefront/lib/reviews.ts"),
    ),
    ("compose.yaml", include_str!("demo/compose.yaml")),
    ("CODEOWNERS", include_str!("demo/CODEOWNERS")),
    (EXAMPLE_ROUTES, include_str!("demo/services/reviews/app.py")),
    (
        "services/reviews/requirements.txt",
        include_str!("demo/services/reviews/requirements.txt"),
    ),
    (
        "services/mobile-api/server.js",
        include_str!("demo/services/mobile-api/server.js"),
    ),
    (
        "services/mobile-api/package.json",
        include_str!("demo/services/mobile-api/package.json"),
    ),
];

/// In the current folder, even below another project.
pub fn init(flags: Flags) -> Result<Status> {
    let outer = Project::locate(flags.clone())?;
    let file = flags.config.clone().unwrap_or(config::FILE_NAME.into());
    let project = Project::locate(Flags {
        config: Some(file.clone()),
        ..flags
    })?;
    if file.symlink_metadata().is_ok() {
        return Err(exists_already(&file));
    }
    let config = Config::default();
    let loaded = Loader::default().load(&project, &config, &Disk::new(&project.root))?;
    let text = EXAMPLE_CONFIG.replacen(LINES_ON, LINES_OFF, 1);
    if !create(&file, &text)? {
        return Err(exists_already(&file));
    }
    if outer.root != project.root {
        warn_of_hidden_project(&paths::relative(&project.root, &outer.root), &file);
    }
    if loaded.sources.is_empty() {
        tracing::warn!("{}", no_sources(&project));
    } else {
        tracing::info!("found {}", loaded.sum_up_sources());
    }
    print(&advice(&file, &config.output.first.dir))
}

fn exists_already(file: &Path) -> Problem {
    Problem::new("it exists already", "edit it, or move it away first")
        .at(&Place::file(&file.to_string_lossy()))
}

fn warn_of_hidden_project(outer: &str, file: &Path) {
    let cause = format!("from here down, this hides the project in {outer}");
    let hint = format!("delete {} if you meant that one", file.display());
    tracing::warn!("{}", Problem::new(cause, hint));
}

fn advice(file: &Path, folder: &str) -> String {
    let file = file.display();
    format!(
        "created {file}
`output.lines` is false there, so that a moved line changes no page.

If you commit the folder, add this line to .gitattributes, so that reviews fold it away:

{folder}/** linguist-generated=true eol=lf

If you use Prettier, add {folder}/ to .prettierignore.
"
    )
}

pub fn demo(folder: &Path, flags: Flags) -> Result<Status> {
    let config = folder.join(config::FILE_NAME);
    if is_vacant(folder) {
        write_example(folder)?;
    } else {
        write_example_graph(folder)?;
    }
    let project = Project::locate(Flags {
        config: Some(config),
        ..flags
    })?;
    let tour = tour(folder);
    let has_code = folder.join(EXAMPLE_ROUTES).exists();
    daemon::run(
        project.clone(),
        delegation::answer,
        &|milestone| match milestone {
            Milestone::Started => tour.iter().for_each(|step| tracing::info!("{step}")),
            Milestone::Updated if has_code => show_breaks(&project),
            Milestone::Updated => {}
        },
    )?;
    Ok(Status::Done)
}

/// As `forge diff --breaking` would, if anything breaks.
fn show_breaks(project: &Project) {
    let request = DiffRequest {
        revision: "HEAD".into(),
        scope: DeltaScope::Breaking,
        format: ChangesFormat::Markdown,
        budget: None,
    };
    let report = compare(project, &request, &mut Loader::default());
    if let Some(report) = report.ok().filter(|report| report.has_changes) {
        tracing::info!("\n{}", report.text);
    }
}

/// Only such a folder gets code and a repository, since any other may be somebody's project.
fn is_vacant(folder: &Path) -> bool {
    match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// With a first commit, so that `diff` has something to compare with.
fn write_example(folder: &Path) -> Result<()> {
    for (file, text) in EXAMPLE_CODE {
        create(&folder.join(file), text)?;
    }
    write_example_graph(folder)?;
    if let Err(problem) = Git::start(folder, "Open the shop") {
        tracing::warn!(
            "{}",
            problem.within(format_args!("`forge diff` will not work here"))
        );
    }
    Ok(())
}

fn write_example_graph(folder: &Path) -> Result<()> {
    create(&folder.join(GRAPH_TOML), EXAMPLE_GRAPH)?;
    create(&folder.join(config::FILE_NAME), EXAMPLE_CONFIG).map(drop)
}

/// What to try, a line a step.
fn tour(folder: &Path) -> Vec<String> {
    let top = text::clean(&paths::with_slashes(folder));
    let pages = format!("{top}/{}", Config::default().output.first.dir);
    if !folder.join(EXAMPLE_ROUTES).exists() {
        return vec![format!(
            "Read {pages}/orders.md, then edit {top}/{GRAPH_TOML} and save. Ctrl-C stops."
        )];
    }
    vec![
        format!("1. In {top}/{EXAMPLE_ROUTES}, rename \"average_stars\" and save."),
        "2. The line of the front end that this breaks is named here, as `forge diff --breaking` would.".into(),
        format!("3. Read {pages}/reviews.md, which follows each save."),
        format!("The rest of the shop is in {top}/{GRAPH_TOML}, to edit too. Ctrl-C stops."),
    ]
}

/// False if there is such a file already.
fn create(path: &Path, text: &str) -> Result<bool> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(|error| Problem::io("make its folder", path, &error))?;
    }
    match File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(Problem::io("write the file", path, &error)),
    }
}
