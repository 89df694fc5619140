use std::process::ExitCode;

// libgit2 finds zlib's functions here before it looks in the system's library, and these inflate twice as fast.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
use libz_rs_sys as _;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // SAFETY: no other thread exists yet, and neither library has been used.
    unsafe { unhush::tune_libraries() };
    unhush::commands::main()
}
