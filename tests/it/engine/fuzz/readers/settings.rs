//! Damaged scripts, recipes, configuration and CI files get a verdict and never a crash.

use fastrand::Rng;

use super::{in_batches, mutate_with};
use crate::cases::{self, Case, Files};
use crate::support::{Project, Run};

/// What means something to a shell, to make or just, or to a format of settings.
#[rustfmt::skip]
const SYNTAX: &[&str] = &[
    " && ", " || ", " | ", " & ", "; ", "(", ")", "{ ", "; }", "$(", "${", "${{ ", "$", "`", "! ", " <<END\n", " 2>&1", " > ",
    "\\\n", "if ", "; then ", "; else ", "; fi", "for a in b; do ", "; done", "case a in b) ", ";; esac", "f() ", "set ", "cd ",
    "cd ..; ", "popd; ", "exit 0; ", "sh -c ", "npx ", "npm run test ", "pnpm run '/(/' ", "make ", "tox -e ", "nyc ", "env A=b ",
    " -- ", " -", " --", " -c ", " -p ", " --filter", "=", "\n\t", "\n\t-", "\na: a\n", "\nA = $(A)$(A)\n", "$(foreach a,b,", "{{",
    "[", "]", "[[", "{", "}", ",", "\n[a]\n", "\n[testenv:a]\n", "{posargs:", "\n  ", "\n- ", "- ", ": ", " &a ", " *a", "\n<<: ",
    " |\n", "\n---\n", "? ", "!!", "{\"a\":", "\"extends\": \"./tsconfig\",", "...", "a.", "a(", "() => ", "a ? b : ", "**/", "*",
    "{a,b}", "?(", "!(", "../", "1e999", "-1", "NaN", "\n@",
];

/// A case with the files of others around it, so that tasks find callers and tools find several files.
fn damaged(cases: &[Case], random: &mut Rng) -> [Files; 2] {
    let mut sides = [Files::new(), Files::new()];
    for _ in 0..random.usize(1..=5) {
        let case = &cases[random.usize(..cases.len())];
        for (side, files) in sides.iter_mut().zip([&case.before, &case.after]) {
            // A broken unhush.toml is rightly an error.
            side.extend(files.clone().into_iter().filter(|(path, _)| path != "unhush.toml"));
        }
    }
    for (_, text) in sides.iter_mut().flatten().filter(|(path, _)| unhush::facts::settings::kind_of(path).is_some()) {
        for _ in 0..random.choice([0, 1, 1, 2, 6]).unwrap() {
            let donor = &cases[random.usize(..cases.len())];
            mutate_with(text, random.choice(donor.after.values()).map_or("", String::as_str), SYNTAX, random);
        }
    }
    sides
}

#[test]
fn damaged_settings_pass_or_fail_but_never_crash() {
    let mut cases = cases::all();
    cases.retain(|case| case.name.contains("gates"));
    in_batches(
        |random| damaged(&cases, random),
        |project, binary, id, _| {
            let run = Run::of(project.command(binary).args(["check", id]), "");
            (!matches!(run.status, 0 | 1) || !run.stderr.is_empty()).then_some(run)
        },
    );
}

#[test]
fn a_very_long_script_gets_its_verdict() {
    let manifest = |test: &str| format!(r#"{{"scripts": {{"test": "{test}"}}}}"#);
    let project = Project::new(&[("package.json", &manifest("jest"))]);
    for link in ["; true", " | cat", " || true"] {
        project.write("package.json", manifest(&format!("jest{}", link.repeat(30_000))));
        assert_eq!(project.findings(&[]), ["block gate-weakened package.json"], "{link}");
    }
}
