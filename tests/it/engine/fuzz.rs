//! Damaged files get a verdict and never a crash. `FUZZ_BINARY=path` tries another build, such as an optimised one.

mod readers;

use fastrand::Rng;
use rayon::prelude::*;

use super::seeds;
use crate::cases::{self, Case, Files, assert_no_faults, commits};
use crate::support::{BINARY, Run};

const PIECES: [&str; 32] = [
    "(", ")", "[", "]", "{", "}", "<", ">", "'", "\"", "`", "\"\"\"", "${", "/*", "//", "#", "\\", "\n", "\r", "\t",
    "\0", ",", ".", ":", "@", "é", "語", "🙂", "İ", "\u{a0}", "\u{2028}", "\u{feff}",
];

fn place(text: &str, random: &mut Rng) -> usize {
    let at = text.floor_char_boundary(random.usize(..=text.len()));
    // Code that slices text goes wrong most at the edge of a token.
    if random.bool() { at } else { text[at..].find(|it: char| !it.is_alphanumeric()).map_or(at, |more| at + more) }
}

fn mutate(text: &mut String, donor: &str, random: &mut Rng) {
    let start = place(text, random);
    let end = text.floor_char_boundary(start + random.usize(..60));
    let [piece, other] = [(); 2].map(|()| PIECES[random.usize(..PIECES.len())]);
    match random.u8(..8) {
        0 => text.truncate(start),
        1 | 2 => text.replace_range(start..end, ""),
        3 => {
            let from = place(donor, random);
            text.replace_range(start..end, &donor[from..donor.floor_char_boundary(from + random.usize(..300))]);
        }
        4 => *text = text.replace(piece, other),
        _ => text.insert_str(start, piece),
    }
}

fn damaged(cases: &[Case], seed: u64) -> (&str, [Files; 2]) {
    let random = &mut Rng::with_seed(seed);
    let [case, donor] = [(); 2].map(|()| &cases[random.usize(..cases.len())]);
    let mut sides = [case.before.clone(), case.after.clone()];
    // A broken configuration is rightly an error.
    for (_, text) in sides.iter_mut().flatten().filter(|(path, _)| *path != "unhush.toml") {
        for _ in 0..random.choice([0, 0, 1, 2, 8]).unwrap() {
            let donor = random.choice(donor.after.values()).map_or("", String::as_str);
            mutate(text, donor, random);
        }
    }
    (&case.name, sides)
}

#[test]
fn damaged_cases_pass_or_fail_but_never_crash() {
    let (cases, binary) = (cases::all(), std::env::var("FUZZ_BINARY").unwrap_or(BINARY.to_owned()));
    for batch in seeds(150).collect::<Vec<_>>().chunks(500) {
        let changes: Vec<_> = batch.iter().map(|seed| damaged(&cases, *seed)).collect();
        let (project, ids) = commits(changes.iter().map(|(_, sides)| sides.each_ref()));
        let faults = (batch, &changes, &ids).into_par_iter().filter_map(|(seed, (name, sides), id)| {
            let run = Run::of(project.command(&binary).args(["check", id]), "");
            (!matches!(run.status, 0 | 1) || !run.stderr.is_empty())
                .then(|| format!("SEED={seed} on {name}: status {}: {}\n{sides:#?}", run.status, run.stderr))
        });
        assert_no_faults(faults.collect());
    }
}
