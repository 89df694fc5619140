//! Settings, gates and the module resolver. The verdicts themselves are in `fixtures/gates/`.

mod modules;
