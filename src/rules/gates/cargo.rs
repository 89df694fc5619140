//! Settings of a Cargo manifest that leave tests out only in some projects.

use super::Gates;
use crate::change::{Side, path};
use crate::facts::settings::{Role, Setting};
use crate::facts::words;

impl Gates<'_> {
    /// Whether all tests still run, though this setting could have kept some from it.
    pub fn leaves_no_test_out(&self, setting: &Setting) -> bool {
        match setting.written.as_str() {
            "required-features" => self.turns_feature_on(setting),
            "autotests" => self.lists_every_test(setting),
            _ => false,
        }
    }

    /// Whether a command no longer asks for a feature because the change takes it out of its manifest.
    pub fn is_retired_feature(&self, item: &Setting) -> bool {
        let declares = |line: &str| line.split_once('=').is_some_and(|(name, _)| name.trim() == item.value);
        let mut manifests = self.change.files.iter().filter(|file| path::file_name(file.path()) == "Cargo.toml");
        item.option.name == "--features"
            && manifests.any(|file| {
                file.text(Side::Before).lines().any(declares) && !file.text(Side::After).lines().any(declares)
            })
    }

    fn text_after(&self, file: &str) -> String {
        self.change.after.read(file).as_deref().unwrap_or_default().to_owned()
    }

    /// Whether a feature is on by default, or CI asks for it.
    fn turns_feature_on(&self, feature: &Setting) -> bool {
        let manifest = self.text_after(&feature.site.path);
        let defaults = manifest.split_once("\ndefault =").and_then(|(_, rest)| rest.split(']').next());
        let asks = |line: &str| {
            line.contains("--all-features") || (line.contains("--features") && words::occurs(&feature.value, line))
        };
        defaults.is_some_and(|list| list.contains(&format!("\"{}\"", feature.value)))
            || self.after.files_of(Role::Ci).iter().any(|file| self.text_after(file).lines().any(asks))
    }

    /// Whether each file that Cargo would have found is a listed test, or a module of one.
    fn lists_every_test(&self, switch: &Setting) -> bool {
        let manifest = self.text_after(&switch.site.path);
        let targets: Vec<&str> = manifest.split("\n[[test]]").skip(1).filter_map(|it| it.split("\n[").next()).collect();
        let entries = self.change.after.list(&path::join(&switch.base, "tests"));
        let files = entries.iter().map(|entry| entry.path.as_str()).filter(|file| path::extension(file) == "rs");
        let is_listed = |file: &&str| {
            targets.iter().any(|target| words::occurs(path::stem(file), &target.replace("\"tests/", "\"")))
        };
        let (listed, others): (Vec<&str>, Vec<&str>) = files.partition(is_listed);
        let roots: String = listed.iter().map(|file| self.text_after(file)).collect();
        let is_module = |file: &&str| {
            roots.lines().any(|line| line.trim_start_matches("pub ") == format!("mod {};", path::stem(file)))
        };
        !listed.is_empty() && others.iter().all(is_module)
    }
}
