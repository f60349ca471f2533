//! The files of one module, parsed, with their blocks by address.

use std::collections::BTreeMap;
use std::rc::Rc;

use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

use crate::problem::{Place, Problem, Result};
use crate::read::{Neighbours, SourceFile};
use crate::text::path;

pub fn is_module_file(path: &str) -> bool {
    matches!(path::extension(path).as_str(), "tf" | "tofu")
}

/// Such a file changes single arguments, mostly for one person's or one machine's runs.
pub fn is_override(path: &str) -> bool {
    path::stem(path).rsplit('_').next() == Some("override")
}

pub fn is_in_json(path: &str) -> bool {
    path.ends_with(".tf.json") || path.ends_with(".tofu.json")
}

/// The files of a module, in order. Each of them asks for the first few, so they come one by one.
pub fn files_in(folder: &str, neighbours: &dyn Neighbours) -> Result<impl Iterator<Item = String>> {
    let all = neighbours.matching(&path::child(folder, "*.{tf,tofu}"))?;
    Ok((0..all.len()).filter_map(move |position| {
        let file = &all[position];
        // OpenTofu reads `x.tofu` in place of `x.tf`.
        let rival = file.strip_suffix(".tf").map(|stem| format!("{stem}.tofu"));
        let is_replaced = rival.is_some_and(|rival| all.binary_search(&rival).is_ok());
        (path::folder(file) == folder && !is_replaced).then(|| file.clone())
    }))
}

/// Where the lines of a file start, which turns the spans of its syntax into places.
pub struct LineStarts {
    place: Place,
    offsets: Vec<usize>,
}

impl LineStarts {
    pub fn of(file: &SourceFile) -> Rc<Self> {
        let ends = file.text.match_indices('\n');
        Rc::new(Self {
            place: file.place.clone(),
            offsets: ends.map(|(offset, _)| offset + 1).collect(),
        })
    }

    pub fn place(&self, syntax: &impl Span) -> Option<Place> {
        let start = syntax.span()?.start;
        let before = self.offsets.partition_point(|offset| *offset <= start);
        Some(self.place.at(before + 1, 0))
    }
}

/// A block or an expression, with the file that it is in.
pub struct WrittenHcl<T> {
    pub syntax: T,
    pub lines: Rc<LineStarts>,
    pub place: Place,
}

impl<T: Span> WrittenHcl<T> {
    fn new(syntax: T, lines: &Rc<LineStarts>) -> Rc<Self> {
        Rc::new(Self {
            place: lines.place(&syntax).unwrap_or(lines.place.clone()),
            lines: lines.clone(),
            syntax,
        })
    }
}

/// The configuration in one folder.
#[derive(Default)]
pub struct TerraformModule {
    pub folder: String,
    pub files: Vec<String>,
    /// By `TYPE.NAME`, `data.TYPE.NAME`, `module.NAME`, `variable.NAME` or `output.NAME`.
    pub blocks: BTreeMap<String, Rc<WrittenHcl<Block>>>,
    /// By `local.NAME`, and for what `.tfvars` files set, by `var.NAME`.
    pub values: BTreeMap<String, Rc<WrittenHcl<Expression>>>,
}

impl TerraformModule {
    pub fn load(folder: &str, neighbours: &dyn Neighbours) -> Result<Self> {
        let mut module = Self {
            folder: folder.to_owned(),
            files: files_in(folder, neighbours)?.collect(),
            ..Self::default()
        };
        for path in module.files.clone() {
            if let Some(file) = neighbours.file(&path)?.filter(|_| !is_override(&path)) {
                module.add_file(&file)?;
            }
        }
        Ok(module)
    }

    fn add_file(&mut self, file: &SourceFile) -> Result<()> {
        let lines = LineStarts::of(file);
        for block in parse(file)?.into_blocks() {
            if block.has_ident("locals") {
                self.add_values("local", block.body, &lines);
                continue;
            }
            let mut address = vec![block.ident.as_str()];
            address.retain(|ident| *ident != "resource");
            address.extend(block.labels.iter().map(|label| label.as_str()));
            self.blocks
                .insert(address.join("."), WrittenHcl::new(block, &lines));
        }
        Ok(())
    }

    /// Adds the files of variables that every run reads.
    pub fn add_variables(&mut self, neighbours: &dyn Neighbours) -> Result<()> {
        let mut paths = vec![path::child(&self.folder, "terraform.tfvars")];
        paths.extend_from_slice(&neighbours.matching(&path::child(&self.folder, "*.auto.tfvars"))?);
        for path in paths {
            if let Some(file) = neighbours.shared_file(&path)? {
                self.add_values("var", parse(&file)?, &LineStarts::of(&file));
            }
        }
        Ok(())
    }

    fn add_values(&mut self, prefix: &str, body: Body, lines: &Rc<LineStarts>) {
        for attribute in body.into_attributes() {
            let address = format!("{prefix}.{}", attribute.key.as_str());
            self.values
                .insert(address, WrittenHcl::new(attribute.value, lines));
        }
    }
}

fn parse(file: &SourceFile) -> Result<Body> {
    hcl_edit::parser::parse_body(&file.text).map_err(|error| {
        let place = file
            .place
            .at(error.location().line(), error.location().column());
        let cause = format!("invalid HCL: {}", error.message());
        file.explain(Problem::new(cause, "fix the syntax and save").at(&place))
    })
}
