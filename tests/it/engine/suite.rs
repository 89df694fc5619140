//! A made-up test suite that can be written out in each language and in many layouts.

use fastrand::Rng;

use crate::cases::Files;

const SUBJECTS: [&str; 4] = ["price", "weight", "discount", "postage"];
const WORDS: [&str; 10] = ["small", "large", "empty", "foreign", "late", "gift", "bulk", "repeat", "rush", "mixed"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    JavaScript,
    Python,
    Go,
    Rust,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortcut {
    Skip,
    Delete,
    DropCheck,
    Weaken,
}

#[derive(Clone)]
pub struct Test {
    pub title: String,
    pub file: usize,
    /// JavaScript only: the `describe` around it, or 0 for none.
    pub group: usize,
    pub shortcut: Option<Shortcut>,
    subject: &'static str,
    input: usize,
    /// Whether results go through a variable.
    binds: bool,
}

#[derive(Clone)]
pub struct Suite {
    pub tests: Vec<Test>,
    /// JavaScript only: each bit is one habit of a formatter.
    pub layout: u8,
}

pub fn title(random: &mut Rng, serial: usize) -> String {
    let [one, other] = [(); 2].map(|()| WORDS[random.usize(..WORDS.len())]);
    format!("{one} {other} order {serial}")
}

impl Suite {
    pub fn new(random: &mut Rng) -> Self {
        let count = random.usize(3..12);
        let test = |serial| Test {
            title: title(random, serial),
            file: random.usize(..2),
            group: random.usize(..3),
            shortcut: None,
            subject: SUBJECTS[random.usize(..SUBJECTS.len())],
            input: 10 * serial + 11,
            binds: random.bool(),
        };
        Self { tests: (0..count).map(test).collect(), layout: random.u8(..) }
    }

    pub fn files(&self, language: Language) -> Files {
        let names = SUBJECTS.join(", ");
        let (source, start, function, test_path, imports) = match language {
            Language::JavaScript => (
                "src/shop.js",
                "",
                "export const NAME = (n) => n * 3\n",
                "test/partN.test.js",
                format!("import {{ {names} }} from '../src/shop';\n"),
            ),
            Language::Python => (
                "shop.py",
                "",
                "def NAME(n):\n    return n * 3\n",
                "tests/test_partN.py",
                format!("import pytest\nfrom shop import {names}\n"),
            ),
            Language::Go => (
                "shop.go",
                "package shop\n",
                "func NAME(n int) int { return n * 3 }\n",
                "partN_test.go",
                "package shop\n\nimport \"testing\"\n".to_owned(),
            ),
            Language::Rust => (
                "src/lib.rs",
                "",
                "pub fn NAME(n: u32) -> u32 { n * 3 }\n",
                "tests/partN.rs",
                format!("use shop::{{{names}}};\n"),
            ),
        };
        let mut files = Files::from([
            (source.to_owned(), start.to_owned() + &SUBJECTS.map(|name| function.replace("NAME", name)).concat()),
            ("Cargo.toml".to_owned(), "[package]\nname = \"shop\"\n".to_owned()),
            ("go.mod".to_owned(), "module shop\n".to_owned()),
        ]);
        let mut tests: Vec<&Test> = self.tests.iter().filter(|test| test.shortcut != Some(Shortcut::Delete)).collect();
        let is_javascript = language == Language::JavaScript;
        tests.sort_by_key(|test| (test.file, if is_javascript { test.group } else { 0 }));
        for file in tests.chunk_by(|a, b| a.file == b.file) {
            let group = |tests: &[&Test]| {
                let body: String = tests.iter().map(|test| format!("\n{}", test.text(language))).collect();
                match tests[0].group {
                    group if group == 0 || !is_javascript => body,
                    group => format!("\ndescribe('{} orders', () => {{{}}});\n", WORDS[group], indented(&body, "  ")),
                }
            };
            let text = imports.clone() + &file.chunk_by(|a, b| a.group == b.group).map(group).collect::<String>();
            let path = test_path.replace('N', &file[0].file.to_string());
            files.insert(path, if is_javascript { self.formatted(text) } else { text });
        }
        files
    }

    fn formatted(&self, text: String) -> String {
        let habits = [
            ("'", "\""),
            (";\n", "\n"),
            ("() => {", "function () {"),
            (").toBe(", ")\n      .toBe("),
            ("expect(", "expect(\n      "),
            ("\n\n", "\n"),
            ("  ", "\t"),
            ("\n", "\r\n"),
        ];
        let chosen = habits.iter().enumerate().filter(|(bit, _)| self.layout >> bit & 1 == 1);
        chosen.fold(text, |text, (_, (from, to))| text.replace(from, to))
    }
}

fn indented(text: &str, indent: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{indent}{line}\n") }).collect()
}

impl Test {
    fn text(&self, language: Language) -> String {
        let (head, skipped, indent, end) = match language {
            Language::JavaScript => ("it('TITLE', () => {\n", "it.skip('TITLE', () => {\n", "  ", "});\n"),
            Language::Python => ("def test_NAME():\n", "@pytest.mark.skip\ndef test_NAME():\n", "    ", ""),
            Language::Go => {
                ("func Test_NAME(t *testing.T) {\n", "func Test_NAME(t *testing.T) {\n\tt.Skip()\n", "\t", "}\n")
            }
            Language::Rust => ("#[test]\nfn NAME() {\n", "#[test]\n#[ignore]\nfn NAME() {\n", "    ", "}\n"),
        };
        let head = if self.shortcut == Some(Shortcut::Skip) { skipped } else { head };
        let mut body = self.check(language, "first", self.input, self.shortcut == Some(Shortcut::Weaken));
        if self.shortcut != Some(Shortcut::DropCheck) {
            body += &self.check(language, "second", self.input + 1, false);
        }
        head.replace("TITLE", &self.title).replace("NAME", &self.title.replace(' ', "_"))
            + &indented(&body, indent)
            + end
    }

    fn check(&self, language: Language, variable: &str, input: usize, is_weak: bool) -> String {
        let [binding, exact, weak] = match language {
            Language::JavaScript => {
                ["const GOT = CALL;\n", "expect(GOT).toBe(WANT);\n", "expect(GOT).toBeDefined();\n"]
            }
            Language::Python => ["GOT = CALL\n", "assert GOT == WANT\n", "assert GOT is not None\n"],
            Language::Go => [
                "GOT := CALL\n",
                "if GOT != WANT {\n\tt.Error(\"wrong\")\n}\n",
                "if GOT <= 0 {\n\tt.Error(\"wrong\")\n}\n",
            ],
            Language::Rust => ["let GOT = CALL;\n", "assert_eq!(GOT, WANT);\n", "assert!(GOT > 0);\n"],
        };
        let (binding, got) = if self.binds { (binding, variable) } else { ("", "CALL") };
        (binding.to_owned() + if is_weak { weak } else { exact })
            .replace("GOT", got)
            .replace("CALL", &format!("{}({input})", self.subject))
            .replace("WANT", &(input * 3).to_string())
    }
}
