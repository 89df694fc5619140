//! unhush finds quiet failures in a git change.
//!
//! Data flows one way: [`change`], [`facts`], [`pairing`], [`rules`], [`report`].
//! [`judge`] runs the middle stages, and [`commands`] sits on top.

pub mod catalogue;
pub mod change;
pub mod ci;
pub mod commands;
pub mod config;
pub mod facts;
pub mod finding;
pub mod history;
pub mod hook;
pub mod init;
pub mod judge;
pub mod pairing;
pub mod prove;
pub mod report;
pub mod rules;
pub mod verify;

/// Sets the process-wide options that make libgit2 and tree-sitter fast.
///
/// # Safety
///
/// Call it before any other thread starts and before either library is used.
pub unsafe fn tune_libraries() {
    // SAFETY: the caller guarantees exclusive, first use.
    unsafe {
        change::skip_object_rehashing();
        facts::syntax::use_fast_allocator();
    }
    // The walks recurse as deep as a file nests. Only the part of a stack that is used takes memory.
    let _ = rayon::ThreadPoolBuilder::new().stack_size(32 << 20).build_global();
}
