//! Settings, gates and the module resolver. Most verdicts are in `fixtures/gates/`.

mod modules;
mod settings;
