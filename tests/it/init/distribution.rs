//! Completions and the schema. `.ci/steps/install.sh` tests the packages.

use crate::support::Project;

#[test]
fn the_committed_schema_is_current() {
    let committed = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/unhush.schema.json")).unwrap();
    let generated = Project::empty().unhush(&["schema"]);
    assert!(generated.stdout == unhush::change::decode(&committed), "run `cargo run -- schema > unhush.schema.json`");
    let schema = generated.json();
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["definitions"]["Check"]["required"], serde_json::json!(["name", "run"]));
}

#[test]
fn every_shell_completes_commands_and_flags() {
    let project = Project::empty();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let run = project.unhush(&["completions", shell]);
        assert!(run.status == 0 && run.stdout.contains("verify") && run.stdout.contains("dry-run"), "{shell}");
    }
}
