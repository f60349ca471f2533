//! The prefixes that routes get from where their routers and files are mounted.

use super::evaluator::{Evaluator, Mounted, concatenations};
use super::value::{Known, MAX_ALTERNATIVES, Viewpoint, Worth};
use crate::facts::{Act, Handle};
use crate::link::collect::Said;

impl<'f> Evaluator<'_, 'f> {
    /// What comes before the routes of a file that is mounted as a whole.
    pub fn prefixes_of_file(&self, file: &'f str) -> Vec<Known<'f>> {
        self.prefixes_of(Mounted::File(file))
            .unwrap_or_else(|| vec![Known::default()])
    }

    pub(super) fn path_of_router(
        &self,
        router: &'f Handle,
        from: &Viewpoint<'f>,
    ) -> Vec<Known<'f>> {
        let prefixes = self.prefixes_of(Mounted::Router(from.file, router.number));
        let own = concatenations(&self.texts(&router.value, from), &[Known::of("/")]);
        concatenations(&prefixes.unwrap_or_else(|| vec![Known::default()]), &own)
    }

    fn prefixes_of(&self, mounted: Mounted<'f>) -> Option<Vec<Known<'f>>> {
        let prefixes = self.mounts.get(&mounted)?.iter().flat_map(|mount| {
            let file = &*mount.place.file;
            let own = mount
                .fact
                .detail
                .as_ref()
                .map_or(vec![Known::default()], |path| {
                    self.one_step_deeper(|| self.texts(path, &Viewpoint::of(file)))
                });
            let outer = self.one_step_deeper(|| match mounted {
                Mounted::File(_) => self.prefixes_of_file(file),
                Mounted::Router(..) => vec![Known::default()],
            });
            concatenations(&concatenations(&outer, &own), &[Known::of("/")])
        });
        Some(prefixes.take(MAX_ALTERNATIVES).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    }

    pub(super) fn mounted_by(&self, mount: Said<'f, Act>) -> Vec<Mounted<'f>> {
        let values = self.values(&mount.fact.target, &Viewpoint::of(&mount.place.file));
        let routers = values.iter().filter_map(|value| match value {
            Worth::Handle(handle, from) if handle.kind == "router" => {
                Some(Mounted::Router(from.file, handle.number))
            }
            _ => None,
        });
        let files = values.iter().filter_map(|value| match value {
            Worth::Module(file) if *file != &*mount.place.file => Some(Mounted::File(file)),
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
