//! A command and every process that it starts. Dropping the group ends them all.

pub use system::Group;

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    /// Waits for its input to close, which happens however unhush dies, and then ends its own process group.
    const LEADER: &str = "trap '' TERM HUP; read _; kill -TERM 0; sleep 1; kill -KILL 0";

    pub struct Group {
        leader: Child,
    }

    impl Group {
        pub fn spawn(mut command: Command) -> std::io::Result<(Self, Child)> {
            let mut leader = Command::new("sh");
            leader.args(["-c", LEADER]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            let group = Self { leader: leader.process_group(0).spawn()? };
            let child = command.process_group(group.id()).spawn()?;
            Ok((group, child))
        }

        pub fn ask_to_end(&self) {
            self.signal(libc::SIGTERM);
        }

        fn id(&self) -> libc::pid_t {
            self.leader.id().cast_signed()
        }

        fn signal(&self, signal: libc::c_int) {
            // SAFETY: no memory is involved, and the id stays ours until the leader is waited for.
            unsafe { libc::killpg(self.id(), signal) };
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            self.signal(libc::SIGKILL);
            let _ = self.leader.wait();
        }
    }
}

/// Ctrl-C reaches every process of a Windows console, so only a timeout needs help.
#[cfg(not(unix))]
mod system {
    use std::process::{Child, Command};

    pub struct Group {
        root: u32,
    }

    impl Group {
        pub fn spawn(mut command: Command) -> std::io::Result<(Self, Child)> {
            let child = command.spawn()?;
            Ok((Self { root: child.id() }, child))
        }

        pub fn ask_to_end(&self) {
            let _ = Command::new("taskkill").args(["/t", "/f", "/pid", &self.root.to_string()]).output();
        }
    }
}
