//! A command and every process that it starts. Dropping the group ends them all.

pub use system::{Group, Janitor};

#[cfg(unix)]
mod system {
    use std::ffi::OsStr;
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command, Stdio};

    pub struct Group {
        leader: Child,
    }

    /// Removes a folder if unhush dies while it holds this.
    pub struct Janitor {
        _group: Group,
    }

    impl Janitor {
        pub fn of(folder: &Path) -> std::io::Result<Self> {
            // By then the commands that worked in the folder have been ended.
            let script = r#"sleep 2; rm -rf "$1" || { chmod -R u+rwx "$1"; rm -rf "$1"; }"#;
            Ok(Self { _group: Group::led_by(script, folder.as_os_str())? })
        }
    }

    impl Group {
        pub fn spawn(mut command: Command) -> std::io::Result<(Self, Child)> {
            let group = Self::led_by("kill -TERM 0; sleep 1; kill -KILL 0", OsStr::new(""))?;
            let child = command.process_group(group.id()).spawn()?;
            Ok((group, child))
        }

        pub fn ask_to_end(&self) {
            self.signal(libc::SIGTERM);
        }

        /// The leader runs `last_will` when its input closes, which happens however unhush dies.
        fn led_by(last_will: &str, argument: &OsStr) -> std::io::Result<Self> {
            let mut leader = Command::new("sh");
            leader.arg("-c").arg(format!("trap '' TERM HUP; read _; {last_will}")).arg("sh").arg(argument);
            leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            Ok(Self { leader: leader.process_group(0).spawn()? })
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

    /// Here the next run removes what a dead one left.
    pub struct Janitor;

    impl Janitor {
        pub fn of(_folder: &std::path::Path) -> std::io::Result<Self> {
            Ok(Self)
        }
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
