//! Where in the project a function's code is.

use super::stack::{CloudResource, Stack};
use super::value;
use crate::read::Neighbours;
use crate::read::syntax::yaml::Yaml;
use crate::text::path;

/// Where a function names its code.
const CODE: &str = "CodeUri Code Metadata.DockerContext source_path source_path.path filename \
    local_existing_package s3_key source_archive_object build_config.source.storage_source.object";
const UPLOADS: &str = "aws_s3_object aws_s3_bucket_object google_storage_bucket_object";
const SCRIPTS: &str = "{py,js,mjs,cjs,ts,rb}";
/// Files of these names are in every project, so one that has such a name may be anyone's.
const USUAL_NAMES: [&str; 6] = [
    "index",
    "main",
    "app",
    "handler",
    "lambda",
    "lambda_function",
];

/// The folder that a function is built from, and the file of its handler, without the extension.
pub struct FunctionCode {
    pub folder: String,
    pub entry: Option<String>,
}

pub fn find(
    stack: &Stack,
    function: &CloudResource,
    language: Option<&str>,
    neighbours: &dyn Neighbours,
) -> Option<FunctionCode> {
    let handler = handler_path(function, language);
    let Some(folder) = code_folder(stack, function) else {
        return by_handler_alone(&handler?, neighbours);
    };
    let entry = handler.map(|handler| {
        let stated = path::join(&folder, &handler.stem);
        let is_there = only_file(&format!("{stated}.{}", handler.extension), neighbours).is_some();
        let anywhere = path::child(&folder, &handler.glob());
        let found = (!is_there).then(|| only_file(&anywhere, neighbours));
        found.flatten().unwrap_or(stated)
    });
    Some(FunctionCode { folder, entry })
}

/// How the path of a handler's file ends.
struct HandlerPath {
    stem: String,
    /// As a glob.
    extension: &'static str,
}

impl HandlerPath {
    /// Finds the file at any depth, and also if the handler names its compiled form.
    fn glob(&self) -> String {
        let is_output = |part: &&str| matches!(*part, "dist" | "build" | "bin" | "out" | "..");
        let parts: Vec<&str> = path::parts(&self.stem).skip_while(is_output).collect();
        format!("**/{}.{}", parts.join("/"), self.extension)
    }
}

fn handler_path(function: &CloudResource, language: Option<&str>) -> Option<HandlerPath> {
    let bundled = function.literal("Metadata.BuildProperties.EntryPoints");
    let handler = bundled.or_else(|| function.literal("handler"))?;
    let (stem, extension) = match (language, handler.rsplit_once('.')) {
        (Some("java"), _) => (handler.split("::").next()?.replace('.', "/"), "{java,kt}"),
        (Some("csharp"), _) => (handler.split("::").nth(1)?.rsplit('.').next()?.into(), "cs"),
        (Some("python"), Some((module, _))) => (module.replace('.', "/"), "py"),
        (_, Some((file, "go"))) => (file.to_owned(), "go"),
        (_, Some((file, name))) if !name.contains('/') => (file.to_owned(), SCRIPTS),
        _ if matches!(path::name(&handler), "bootstrap" | "main") => return None,
        _ => (format!("{handler}/main"), "go"),
    };
    Some(HandlerPath { stem, extension })
}

/// For a package that is built elsewhere: the one file of the project that the handler fits.
fn by_handler_alone(handler: &HandlerPath, neighbours: &dyn Neighbours) -> Option<FunctionCode> {
    if USUAL_NAMES.contains(&handler.stem.as_str()) {
        return None;
    }
    let entry = only_file(&handler.glob(), neighbours)?;
    let start = entry.strip_suffix(handler.stem.as_str());
    Some(FunctionCode {
        folder: path::join(".", start.unwrap_or(path::folder(&entry))),
        entry: Some(entry),
    })
}

/// The one file outside the tests that a glob finds, without its extension.
fn only_file(glob: &str, neighbours: &dyn Neighbours) -> Option<String> {
    let found = neighbours.matching(glob).ok()?;
    let mut candidates = found.iter().filter(|file| neighbours.is_candidate(file));
    match (candidates.next(), candidates.next()) {
        (Some(only), None) => Some(only.rsplit_once('.')?.0.to_owned()),
        _ => None,
    }
}

fn code_folder(stack: &Stack, service: &CloudResource) -> Option<String> {
    let mut found = service.select(CODE).into_iter();
    let written = found.find_map(|code| unpacked(stack, &code))?;
    let code = value::project_path(&service.folder, &written)?;
    let folder = match path::extension(&code).as_str() {
        "py" | "js" | "mjs" | "cjs" | "ts" | "rb" | "go" => path::folder(&code),
        "zip" | "jar" => built_from(&code)?,
        _ => &code,
    };
    Some(folder.to_owned())
}

/// The path that a package is made from, through the archives and the uploads on its way.
fn unpacked(stack: &Stack, code: &Yaml) -> Option<String> {
    let mut code = code.clone();
    if let Some(upload) = stack
        .marked(&code)
        .first()
        .filter(|found| found.is(UPLOADS))
    {
        code = value::first(&upload.properties, "source")?;
    }
    let written = code.text()?;
    let archive = stack.marked(&code).first().copied();
    match archive.or_else(|| stack.archive_at(written)) {
        Some(archive) => {
            let source = value::first(&archive.properties, "source_dir source_file")?;
            source.text().map(str::to_owned)
        }
        None => Some(written.to_owned()),
    }
}

/// The project that Maven, Gradle or .NET has built an archive from.
fn built_from(archive: &str) -> Option<&str> {
    let mut folders = path::ancestors(archive);
    let output = folders.find(|folder| matches!(path::name(folder), "target" | "build" | "bin"));
    output.map(path::folder)
}
