//! A settings file as a tree, whatever its format.

use std::sync::Arc;

/// A line of a file, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub path: Arc<str>,
    pub line: u32,
}

impl Site {
    pub(super) fn at(&self, line: usize) -> Self {
        Self { path: self.path.clone(), line: line as u32 }
    }

    pub(super) fn below(&self, lines: usize) -> Self {
        self.at(self.line as usize + lines)
    }

    pub(super) fn holding(&self, value: Value) -> Node {
        Node { site: self.clone(), value }
    }

    pub(super) fn text(&self, text: impl Into<String>) -> Node {
        self.holding(Value::Text(text.into()))
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub site: Site,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// A string, number or boolean.
    Text(String),
    /// An expression whose value is not known.
    Code(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    pub fn entries(&self) -> &[(String, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().rfind(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// The node at a dotted path.
    pub fn at(&self, keys: &str) -> Option<&Node> {
        keys.split('.').try_fold(self, |node, key| node.get(key))
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn text_at(&self, keys: &str) -> Option<&str> {
        self.at(keys)?.text()
    }

    pub fn is_true(&self) -> bool {
        self.text().is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }

    /// The items of a list, nested lists flattened. Anything else is a list of itself.
    pub fn items(&self) -> Vec<&Node> {
        match &self.value {
            Value::List(items) => items.iter().flat_map(Node::items).collect(),
            _ => vec![self],
        }
    }

    pub fn items_at(&self, keys: &str) -> Vec<&Node> {
        self.at(keys).map(Node::items).unwrap_or_default()
    }

    pub fn entries_at(&self, keys: &str) -> &[(String, Node)] {
        self.at(keys).map_or(&[], Node::entries)
    }

    pub fn texts_at(&self, keys: &str) -> Vec<&str> {
        self.items_at(keys).into_iter().filter_map(Node::text).collect()
    }

    /// Every text in it, at any depth.
    pub fn leaves(&self) -> Vec<&str> {
        match &self.value {
            Value::Text(text) => vec![text],
            Value::Code(_) => Vec::new(),
            Value::List(items) => items.iter().flat_map(Node::leaves).collect(),
            Value::Map(entries) => entries.iter().flat_map(|(_, node)| node.leaves()).collect(),
        }
    }

    /// This node laid over one that it inherits from: maps are merged, and anything else is replaced.
    pub fn over(self, base: &Node) -> Node {
        let (Value::Map(own), Value::Map(inherited)) = (&self.value, &base.value) else { return self };
        let kept = inherited.iter().filter(|(key, _)| self.get(key).is_none()).cloned();
        let merged = own.iter().cloned().map(|(key, node)| match base.get(&key) {
            Some(under) => (key, node.over(under)),
            None => (key, node),
        });
        self.site.holding(Value::Map(kept.chain(merged).collect()))
    }
}
