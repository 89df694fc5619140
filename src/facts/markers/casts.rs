//! Casts, non-null assertions and `any` annotations.

use super::{Detail, Scan, function_name};
use crate::facts::roles::Role;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::words::{self, brief};
use crate::finding::Level;

impl<'d> Scan<'d> {
    /// Adds the names that this file gives to `any`.
    pub(super) fn any_aliases(&self, mut aliases: Vec<&'d str>) -> Vec<&'d str> {
        let types_are_values = self.tables.cast_calls.iter().next().is_some();
        for node in self.document.root().descendants() {
            let (name, meaning) = match node.kind() {
                Kind::Alias => (node.text_of(Slot::Alias), node.text_of(Slot::Name)),
                Kind::TypeAlias => (node.name(), node.text_of(Slot::Value)),
                Kind::Declare if types_are_values => (node.text_of(Slot::Target), node.text_of(Slot::Value)),
                _ => continue,
            };
            if self.is_any(meaning, &aliases) && !name.is_empty() {
                aliases.push(name);
            }
        }
        aliases
    }

    /// `any`, an array or a promise of it, or a union with it.
    fn is_any(&self, written: &str, aliases: &[&str]) -> bool {
        if let Some(members) = union_members(written) {
            return self.is_any(members, aliases)
                || !members.contains('[') && members.split(',').any(|member| self.is_any(member.trim(), aliases));
        }
        let is_plain = |part: &str| {
            let part = part.trim().trim_end_matches("[]");
            let part =
                if self.tables.cast_calls.iter().next().is_some() { part.trim_matches(['"', '\'']) } else { part };
            let part = ["Promise<", "Array<"]
                .iter()
                .find_map(|wrapper| part.strip_prefix(wrapper)?.strip_suffix('>'))
                .unwrap_or(part);
            self.tables.any_types.has(part) || aliases.contains(&part)
        };
        written.len() < 200
            && (is_plain(written) || !written.contains(['<', '{', '(', '[']) && written.split('|').any(is_plain))
    }

    /// The value and the type of a cast.
    fn cast_parts<'n>(&self, node: Node<'n>) -> Option<(Node<'n>, Option<Node<'n>>)> {
        match node.kind() {
            Kind::Cast => Some((node.get(Slot::Value)?, node.get(Slot::Type))),
            Kind::Call if self.tables.cast_calls.has(self.unaliased(node.text_of(Slot::Callee))) => {
                Some((node.all(Slot::Argument).nth(1)?, node.get(Slot::Argument)))
            }
            _ => None,
        }
    }

    pub(super) fn cast(&mut self, node: Node, aliases: &[&str]) {
        if let Some((value, written)) = self.cast_parts(node) {
            // Of a double cast, the outer one speaks for both.
            let is_inner = node
                .parent()
                .and_then(|outer| self.cast_parts(outer))
                .is_some_and(|(value, _)| value.index == node.index);
            if let (Some(written), false) = (written, is_inner) {
                self.outer_cast(node, value, written.text(), aliases);
            }
        } else if node.kind() == Kind::NonNull && node.text().ends_with('!') && self.role == Role::Source {
            let marker =
                self.add("type-asserted", format!("`{}` asserts that a value is not null", brief(node.text())), node);
            marker.family = words::hash("non-null");
        } else if self.tables.loosened.is_some() && (node.slot() == Slot::Type || is_meaning_of_alias(node)) {
            self.annotation(node, aliases);
        }
    }

    fn outer_cast(&mut self, node: Node, value: Node, written: &str, aliases: &[&str]) {
        let is_escape = |written: &str| self.is_any(written, aliases) || self.tables.bottom_types.has(written);
        let first_type = self.cast_parts(value).and_then(|(_, written)| written).map_or("", Node::text);
        if is_escape(written) || is_escape(first_type) || self.tables.top_types.has(first_type) {
            let how = if is_escape(written) {
                format!("a cast to `{written}`")
            } else {
                format!("a cast through `{first_type}`")
            };
            let level = (self.role != Role::Source).then_some(Level::Warn);
            let inner = self.cast_parts(value).map_or(value, |(inner, _)| inner);
            let first_line = inner.text().lines().next().unwrap_or_default();
            let more = if first_line.len() < inner.text().len() { "…" } else { "" };
            let says = format!("{how} turns off type checking of `{}{more}`", brief(first_line));
            // Its line tells it again when the value is renamed.
            let line = &self.document.text[self.document.line_range(node.site().last)];
            let line = words::Bag::of(&line[..line.floor_char_boundary(200)]);
            let marker = self.add_at("unsafe-cast", says, node.site(), inner.text(), node);
            marker.level = level;
            marker.words = marker.words.iter().chain(line.iter()).collect();
        } else if self.role == Role::Source && !self.tables.harmless_casts.has(written) {
            self.add(
                "type-asserted",
                format!("a value is asserted to be `{}`, and nothing checks that", brief(written)),
                node,
            );
        }
    }

    /// Every declared type is a marker, so that one that turns into `any` is told from a new `any`.
    fn annotation(&mut self, written: Node, aliases: &[&str]) {
        let Some(holder) = written.parent().filter(|it| {
            matches!(it.kind(), Kind::Parameter | Kind::Declare | Kind::Field | Kind::Function | Kind::TypeAlias)
        }) else {
            return;
        };
        let name = if holder.kind() == Kind::Function {
            "the result"
        } else {
            holder.get(Slot::Target).or(holder.get(Slot::Name)).map_or("", Node::text)
        };
        let owners = std::iter::once(holder)
            .chain(holder.ancestors())
            .filter(|it| matches!(it.kind(), Kind::Class | Kind::TypeAlias | Kind::Field | Kind::Function));
        let place = owners
            .map(Node::name)
            .chain([name.trim_start_matches('_')])
            .fold(1, |digest, part| words::mix(digest, words::hash(part)));
        let is_any = self.is_any(written.text(), aliases);
        let is_source = is_any && self.is_source(holder);
        let loosened = is_any.then(|| self.tables.loosened.filter(|_| is_source).unwrap_or(Level::Warn));
        let is_reported = is_source && holder.kind() != Kind::TypeAlias && self.tables.reports_assertions;
        let says = if is_any {
            format!("`{}` is declared as `{}`", brief(name), brief(written.text()))
        } else {
            String::new()
        };
        let code = if is_any { format!("{name} {}", function_name(holder)) } else { String::new() };
        let marker = self.add_at("type-asserted", says, written.site(), &code, holder);
        (marker.family, marker.key, marker.scope) = (words::hash(if is_any { "any" } else { "typed" }), place, place);
        marker.level = (!is_reported).then_some(Level::Off);
        marker.detail = Detail::Annotation { loosened };
    }
}

fn is_meaning_of_alias(node: Node) -> bool {
    node.slot() == Slot::Value && node.parent().is_some_and(|holder| holder.kind() == Kind::TypeAlias)
}

/// The members of a union that is written as `Optional[…]` or `Union[…]`.
fn union_members(written: &str) -> Option<&str> {
    let (name, members) = written.strip_suffix(']')?.split_once('[')?;
    (matches!(name.rsplit('.').next()?, "Optional" | "Union") && written.len() < 200).then_some(members)
}
