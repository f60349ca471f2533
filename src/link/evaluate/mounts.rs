//! The prefixes that routes get from where their routers and files are mounted.

use super::evaluator::{Evaluator, Mounted, concatenations};
use super::value::{EvalContext, MAX_ALTERNATIVES, StringValue, Value};
use crate::facts::{Effect, Handle};
use crate::link::collect::Located;

impl<'f> Evaluator<'_, 'f> {
    /// What comes before the routes of a file that is mounted as a whole.
    pub fn prefixes_of_file(&self, file: &'f str) -> Vec<StringValue<'f>> {
        self.prefixes_of(Mounted::File(file))
            .unwrap_or_else(|| vec![StringValue::default()])
    }

    pub(super) fn path_of_router(
        &self,
        router: &'f Handle,
        from: &EvalContext<'f>,
    ) -> Vec<StringValue<'f>> {
        let prefixes = self.prefixes_of(Mounted::Router(from.file, router.number));
        let own = concatenations(&self.texts(&router.value, from), &[StringValue::of("/")]);
        concatenations(
            &prefixes.unwrap_or_else(|| vec![StringValue::default()]),
            &own,
        )
    }

    fn prefixes_of(&self, mounted: Mounted<'f>) -> Option<Vec<StringValue<'f>>> {
        let prefixes = self.mounts.get(&mounted)?.iter().flat_map(|mount| {
            let file = &*mount.place.file;
            let own = mount
                .fact
                .detail
                .as_ref()
                .map_or(vec![StringValue::default()], |path| {
                    self.one_step_deeper(|| self.texts(path, &EvalContext::of(file)))
                });
            let outer = self.one_step_deeper(|| match mounted {
                Mounted::File(_) => self.prefixes_of_file(file),
                Mounted::Router(..) => vec![StringValue::default()],
            });
            concatenations(&concatenations(&outer, &own), &[StringValue::of("/")])
        });
        Some(prefixes.take(MAX_ALTERNATIVES).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    }

    pub(super) fn mounted_by(&self, mount: Located<'f, Effect>) -> Vec<Mounted<'f>> {
        let values = self.values(&mount.fact.target, &EvalContext::of(&mount.place.file));
        let routers = values.iter().filter_map(|value| match value {
            Value::Handle(handle, from) if handle.kind == "router" => {
                Some(Mounted::Router(from.file, handle.number))
            }
            _ => None,
        });
        let files = values.iter().filter_map(|value| match value {
            Value::Module(file) if *file != &*mount.place.file => Some(Mounted::File(file)),
            _ => None,
        });
        let mut mounted: Vec<Mounted<'f>> = routers.collect();
        if mounted.is_empty() {
            mounted.extend(files);
        }
        mounted.dedup();
        mounted
    }
}
