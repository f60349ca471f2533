//! `.Files`: the other files of a chart, and nothing outside it.

use crate::problem::Result;
use crate::read::Neighbours;
use crate::read::deploy::helm::template::allowance::Allowance;
use crate::read::deploy::helm::template::placed::PlacedText;
use crate::read::deploy::helm::template::value::Value;
use crate::text::path;

/// What a look at the disk counts as.
const STEPS_PER_LOOK: usize = 1_000;

pub fn call(
    method: &str,
    folder: &str,
    name: &str,
    neighbours: &dyn Neighbours,
    allowance: &mut Allowance,
) -> Result<Value> {
    let path = path::join(folder, name);
    if !path::is_within(&path, folder) {
        return Ok("".into());
    }
    match method {
        "Get" | "GetBytes" | "GetString" => content(&path, neighbours, allowance),
        "Lines" => {
            let text = content(&path, neighbours, allowance)?.to_string();
            Ok(Value::list(text.lines()))
        }
        "Glob" => glob(folder, &path, neighbours, allowance),
        _ => Ok(Value::Nil),
    }
}

/// For `.AsConfig`, whose keys are the files' names without their folders.
pub fn by_name(files: &Value) -> Value {
    let files = files.entries().into_iter();
    Value::map(files.map(|(path, content)| (path::name(&path).to_owned(), content)))
}

fn glob(
    folder: &str,
    pattern: &str,
    neighbours: &dyn Neighbours,
    allowance: &mut Allowance,
) -> Result<Value> {
    allowance.take_steps(STEPS_PER_LOOK)?;
    // In Helm, `**.yaml` reaches into folders too.
    let pattern = pattern.replace("**.", "**/*.");
    let files = Value::empty_map();
    for path in neighbours.matching(&pattern)?.iter() {
        let name = path.strip_prefix(&path::child(folder, "")).unwrap_or(path);
        files.set(name, content(path, neighbours, allowance)?);
    }
    Ok(files)
}

/// A file that is missing or is no text is empty.
fn content(path: &str, neighbours: &dyn Neighbours, allowance: &mut Allowance) -> Result<Value> {
    allowance.take_steps(STEPS_PER_LOOK)?;
    let Ok(Some(file)) = neighbours.shared_file(path) else {
        return Ok("".into());
    };
    allowance.take_text(&file.text)?;
    Ok(PlacedText::from_file(&file.text, &file.place.at(1, 0)).into())
}
