//! Tests that run the real binary on real git repositories.

mod cases;
mod check;
mod ci;
mod docs;
mod engine;
mod gates;
mod history;
mod hook;
mod init;
mod prove;
mod reports;
mod repositories;
mod support;
mod verify;
