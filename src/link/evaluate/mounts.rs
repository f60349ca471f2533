//! The prefixes that routes get from where their routers and files are mounted.

use super::evaluator::{Evaluator, Mounted};
use super::value::{AbstractValue, EvalContext, StringValue};
use crate::facts::{Effect, Handle};
use crate::link::collect::Located;
use crate::link::resolve::{Definition, FileId};

impl<'f> Evaluator<'_, 'f> {
    /// What comes before the routes of a file that is mounted as a whole.
    pub fn prefixes_of_file(&self, file: FileId) -> Vec<StringValue<'f>> {
        self.prefixes_of(Mounted::File(file))
    }

    pub(super) fn path_of_router(
        &self,
        router: &'f Handle,
        from: &EvalContext<'f>,
    ) -> Vec<StringValue<'f>> {
        let own = self.concatenations(&self.texts(&router.value, from), &[StringValue::of("/")]);
        let Some(scope) = from.scope else { return own };
        self.concatenations(
            &self.prefixes_of(Mounted::Router(scope.file, router.number)),
            &own,
        )
    }

    fn prefixes_of(&self, mounted: Mounted) -> Vec<StringValue<'f>> {
        let mounts = self.mounts.get(&mounted).into_iter().flatten();
        let prefixes = mounts.flat_map(|&(mount, file)| {
            self.guard_recursion(&mount.fact.verb, 0, || {
                let from = self.context_at(file.symbol(mount.scope));
                let own = mount
                    .fact
                    .detail
                    .as_ref()
                    .map(|path| self.texts(path, &from));
                let own = own.unwrap_or_else(|| vec![StringValue::default()]);
                let whole = match mounted {
                    Mounted::File(_) => self.concatenations(&self.prefixes_of_file(file), &own),
                    Mounted::Router(..) => own,
                };
                self.concatenations(&whole, &[StringValue::of("/")])
            })
        });
        let mut prefixes: Vec<StringValue<'f>> = prefixes.collect();
        if prefixes.is_empty() {
            prefixes.push(StringValue::default());
        }
        prefixes
    }

    pub(super) fn mounted_by(&self, mount: Located<'f, Effect>, file: FileId) -> Vec<Mounted> {
        let values = self.values(
            &mount.fact.target,
            &self.context_at(file.symbol(mount.scope)),
        );
        let routers = values.iter().filter_map(|value| match value {
            AbstractValue::Handle(handle, from) if handle.kind == "router" => {
                Some(Mounted::Router(from.scope?.file, handle.number))
            }
            _ => None,
        });
        let files = values.iter().filter_map(|value| match value {
            AbstractValue::Module(Definition::Symbol(module)) if module.file != file => {
                Some(Mounted::File(module.file))
            }
            _ => None,
        });
        let mut mounted: Vec<Mounted> = routers.collect();
        if mounted.is_empty() {
            mounted.extend(files);
        }
        mounted.dedup();
        mounted
    }
}
