//! The rule packs: what the engine knows about each language, as data from `rules/`.

mod markers;
mod names;
mod pattern;
mod syntax;
mod tests;

use std::sync::OnceLock;

use serde::de::DeserializeOwned;

pub use markers::{Carrier, Directive, MarkerTables};
pub use names::Names;
pub use pattern::Pattern;
pub use syntax::{Grammar, SyntaxTables};
pub use tests::{Effect, Examples, Templates, TestTables};

use crate::change::path;

/// Each table is parsed on first use, so a change pays only for what it needs.
pub struct Pack {
    pub name: &'static str,
    sources: [&'static str; 3],
    syntax: OnceLock<SyntaxTables>,
    tests: OnceLock<TestTables>,
    markers: OnceLock<MarkerTables>,
}

macro_rules! pack {
    ($name:literal) => {
        Pack {
            name: $name,
            sources: [
                include_str!(concat!("../../../rules/", $name, "/syntax.toml")),
                include_str!(concat!("../../../rules/", $name, "/tests.toml")),
                include_str!(concat!("../../../rules/", $name, "/markers.toml")),
            ],
            syntax: OnceLock::new(),
            tests: OnceLock::new(),
            markers: OnceLock::new(),
        }
    };
}

static JAVASCRIPT: Pack = pack!("javascript");
static PYTHON: Pack = pack!("python");
static GO: Pack = pack!("go");
static RUST: Pack = pack!("rust");

/// Every grammar, with its pack and the file endings that it reads.
pub static GRAMMARS: [Grammar; 6] = [
    Grammar::new(&JAVASCRIPT, &["js", "jsx", "mjs", "cjs"], || tree_sitter_javascript::LANGUAGE.into()),
    Grammar::new(&JAVASCRIPT, &["ts", "mts", "cts", "vue", "svelte", "astro"], || {
        tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()
    }),
    Grammar::new(&JAVASCRIPT, &["tsx"], || tree_sitter_typescript::LANGUAGE_TSX.into()),
    Grammar::new(&PYTHON, &["py", "pyi"], || tree_sitter_python::LANGUAGE.into()),
    Grammar::new(&GO, &["go"], || tree_sitter_go::LANGUAGE.into()),
    Grammar::new(&RUST, &["rs"], || tree_sitter_rust::LANGUAGE.into()),
];

pub fn grammar_of(file: &str) -> Option<&'static Grammar> {
    let extension = path::extension(file);
    GRAMMARS.iter().find(|grammar| grammar.extensions.contains(&extension))
}

impl Pack {
    pub fn syntax(&self) -> &SyntaxTables {
        self.syntax.get_or_init(|| load(self.sources[0]))
    }

    pub fn tests(&self) -> &TestTables {
        self.tests.get_or_init(|| load(self.sources[1]))
    }

    pub fn markers(&self) -> &MarkerTables {
        self.markers.get_or_init(|| load(self.sources[2]))
    }
}

/// Parses embedded data, which the tests prove valid.
pub fn load<T: DeserializeOwned>(source: &str) -> T {
    toml::from_str(source).unwrap_or_else(|error| panic!("a file in rules/ is not valid: {error}"))
}
