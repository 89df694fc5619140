use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // SAFETY: no other thread exists yet, and neither library has been used.
    unsafe { unhush::tune_libraries() };
    unhush::commands::main()
}
