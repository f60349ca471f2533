//! The socket through which a command has the daemon answer in its place. Whatever goes wrong here,
//! the command does the work itself.

pub use platform::{Caller, Listener, ask};

#[cfg(unix)]
mod platform {
    use std::ffi::OsString;
    use std::io::{self, Read, Write};
    use std::net::Shutdown;
    use std::os::unix::fs::DirBuilderExt;
    use std::os::unix::net::{UnixListener, UnixStream};
    use std::path::PathBuf;
    use std::time::Duration;
    use std::{env, fs};

    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use tokio::sync::mpsc::{Receiver, channel};

    use super::super::messages::{DaemonReply, Invocation};
    use crate::os::state;
    use crate::project::{Flags, Project};
    use crate::text::stable_hash;

    /// How long one side waits for the other to be free. A daemon may be busy, or suspended.
    const PATIENCE: Duration = Duration::from_secs(2);
    /// How long a command waits once the daemon has begun.
    const TIME_TO_ANSWER: Duration = Duration::from_secs(60);
    /// With other values of these, a command's answer may differ from the daemon's.
    const VARIABLES: [&str; 4] = [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_CONFIG_GLOBAL",
        "SOURCE_DATE_EPOCH",
    ];

    /// The daemon's end. Only the user can reach it.
    pub struct Listener {
        path: PathBuf,
        callers: Receiver<Caller>,
    }

    /// A command that is waiting.
    pub struct Caller {
        invocation: Invocation,
        stream: UnixStream,
    }

    impl Listener {
        pub fn new(project: &Project) -> Option<Self> {
            let path = path_for(project)?;
            let mut folder = fs::DirBuilder::new();
            folder
                .recursive(true)
                .mode(0o700)
                .create(path.parent()?)
                .ok()?;
            // A daemon that was killed has left its socket.
            let _ = fs::remove_file(&path);
            let socket = UnixListener::bind(&path).ok()?;
            let (sender, callers) = channel(1);
            std::thread::spawn(move || {
                let streams = socket.incoming().map_while(Result::ok);
                let mut callers = streams.filter_map(|stream| Caller::new(stream).ok());
                callers.all(|caller| sender.blocking_send(caller).is_ok())
            });
            Some(Self { path, callers })
        }

        pub async fn next(&mut self) -> Option<Caller> {
            self.callers.recv().await
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            let _ = fs::remove_file(&self.path);
        }
    }

    impl Caller {
        fn new(mut stream: UnixStream) -> io::Result<Self> {
            stream.set_read_timeout(Some(PATIENCE))?;
            stream.set_write_timeout(Some(PATIENCE))?;
            let invocation = receive(&mut stream)?;
            Ok(Self { invocation, stream })
        }

        /// Nothing is done for a command that has stopped waiting.
        pub fn answer(mut self, work: impl FnOnce(&Invocation) -> Option<DaemonReply>) {
            if self.stream.write_all(&[0]).is_ok() {
                let _ = send(&mut self.stream, &work(&self.invocation));
            }
        }
    }

    /// `None` if no daemon answers for this project.
    pub fn ask(project: &Project, invocation: &Invocation) -> Option<DaemonReply> {
        exchange(UnixStream::connect(path_for(project)?).ok()?, invocation).ok()?
    }

    fn exchange(
        mut stream: UnixStream,
        invocation: &Invocation,
    ) -> io::Result<Option<DaemonReply>> {
        stream.set_write_timeout(Some(PATIENCE))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        send(&mut stream, invocation)?;
        stream.read_exact(&mut [0])?;
        // On macOS this fails if the daemon has already answered and gone.
        let _ = stream.set_read_timeout(Some(TIME_TO_ANSWER));
        receive(&mut stream)
    }

    fn send(stream: &mut UnixStream, message: &impl Serialize) -> io::Result<()> {
        stream.write_all(&postcard::to_allocvec(message).map_err(io::Error::other)?)?;
        stream.shutdown(Shutdown::Write)
    }

    fn receive<T: DeserializeOwned>(stream: &mut UnixStream) -> io::Result<T> {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(io::Error::other)
    }

    /// It is named after all that an answer depends on beside the files, so a command finds only a
    /// daemon that would say the same. There is none where flags override the config.
    fn path_for(project: &Project) -> Option<PathBuf> {
        let Flags {
            config: _,
            inputs,
            output: None,
            budget: None,
            tokenizer: None,
            poll: _,
            strict: false,
        } = &project.flags
        else {
            return None;
        };
        let variables: [Option<OsString>; _] = VARIABLES.map(env::var_os);
        let identity = (
            state::BUILD_ID,
            &project.root,
            &project.config_file,
            variables,
        );
        let name = stable_hash(&format!("{identity:?}"), 16);
        let folder = inputs.is_empty().then(state::users_folder)??;
        Some(folder.join("sockets").join(name.as_str()))
    }
}

/// Without Unix sockets, every command does its work itself.
#[cfg(not(unix))]
mod platform {
    use super::super::messages::{DaemonReply, Invocation};
    use crate::project::Project;

    /// There never is one.
    pub enum Listener {}

    /// There never is one.
    pub enum Caller {}

    impl Listener {
        pub fn new(_: &Project) -> Option<Self> {
            None
        }

        pub async fn next(&mut self) -> Option<Caller> {
            match *self {}
        }
    }

    impl Caller {
        pub fn answer(self, _: impl FnOnce(&Invocation) -> Option<DaemonReply>) {
            match self {}
        }
    }

    pub fn ask(_: &Project, _: &Invocation) -> Option<DaemonReply> {
        None
    }
}
