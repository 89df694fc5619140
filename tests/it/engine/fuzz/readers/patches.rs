//! A damaged patch gets a verdict or an error that says what is wrong, and never a crash.

use fastrand::Rng;

use super::{in_batches, mutate_with};
use crate::cases::{self, Case, Files};
use crate::support::Run;

#[rustfmt::skip]
const SYNTAX: &[&str] = &[
    "\n", "\n+", "\n-", "\n ", "\n--- ", "\n+++ ", "\n-- \n", "\n@@ -0,0 +1 @@\n", "\n@@ -1 +0,0 @@\n", "\n@@ -0 +0 @@\n", "@@", "0",
    ",0", "99999999999", "18446744073709551615", "\n\\ No newline at end of file\n", "\ndiff --git a/a b/a\n", "\ndiff --git ",
    "\nnew file mode 100644\n", "\ndeleted file mode 100644\n", "\nold mode 100644\nnew mode 120000\n", "\nnew mode 160000\n",
    "\nrename from a\nrename to b\n", "\ncopy from a\ncopy to ", "\nBinary files a/a and b/a differ\n", "\nGIT binary patch\n",
    "\nliteral 0\nHcmV?d00001\n\n", "\ndelta 4\n", "/dev/null", "../", "/", "a/", ".git/", "\"", "\\303", "\\", "\t", "\r\n",
];

/// The ways in which git writes a change.
const STYLES: [&[&str]; 6] = [
    &["show", "--format=", "--binary"],
    &["show", "--format=", "--binary", "-U0"],
    &["show", "--format=", "--binary", "-M", "-C", "--find-copies-harder"],
    &["show", "--format=", "--no-prefix"],
    &["format-patch", "--stdout", "-1"],
    &["show", "--format=", "--irreversible-delete", "-B"],
];

/// A case, at times with a binary file or a name that git quotes.
fn change(cases: &[Case], random: &mut Rng) -> [Files; 2] {
    let case = &cases[random.usize(..cases.len())];
    let mut sides = [case.before.clone(), case.after.clone()];
    for (number, side) in sides.iter_mut().enumerate() {
        side.remove("unhush.toml");
        if random.bool() {
            side.insert("logo.bin".to_owned(), format!("{}\0{number}", "picture ".repeat(40)));
        }
        if random.u8(..4) == 0 {
            side.insert("é b.txt".to_owned(), format!("no line break {number}"));
        }
    }
    sides
}

#[test]
fn damaged_patches_are_judged_or_refused_but_never_crash() {
    let cases = cases::all();
    in_batches(
        |random| change(&cases, random),
        |project, binary, id, random| {
            let whole = project.git(&[random.choice(STYLES).unwrap(), &[id]].concat());
            // Without git's own headers, it is a patch as `diff -u` writes it.
            let is_plain = random.u8(..5) == 0;
            let is_kept = |line: &&str| !is_plain || line.starts_with([' ', '+', '-', '@', '\\']);
            let mut patch: String = whole.split_inclusive('\n').filter(is_kept).collect();
            for _ in 0..random.choice([1, 1, 1, 2, 5]).unwrap() {
                mutate_with(&mut patch, &whole, SYNTAX, random);
            }
            let base = format!("{id}^");
            let run = Run::of(project.command(binary).args(["check", "--patch", "-", "--base", &base]), &patch);
            let is_judged = matches!(run.status, 0 | 1) && run.stderr.is_empty();
            let is_refused = run.status == 2 && run.stderr.contains("the patch ") && !run.stderr.contains("panicked");
            (!is_judged && !is_refused).then(|| Run { stderr: format!("{}\n{patch:?}", run.stderr), ..run })
        },
    );
}
