//! What the backends that pass an as-of from function to function have in common.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Refusal;
use super::eligibility::Chain;
use crate::ir::{Language, Node, last_segment};

/// The way that an as-of takes to the reads of one or more findings. Repairs overlap, so their
/// routes are merged before any text is made of them. `AsOf` describes one that is in scope.
#[derive(Clone)]
pub struct Route<'w, AsOf> {
    /// The reads to replace and the calls that pass the as-of on, each with the as-of that is in
    /// scope there already. Any other call of a changed function passes the real clock.
    pub sites: BTreeMap<Node<'w>, Option<AsOf>>,
    /// The functions that get a parameter, by their first member.
    pub changed: BTreeMap<Node<'w>, Rc<Family<'w>>>,
    /// The sites that read the environment themselves, each time that they run.
    pub rounds: BTreeSet<Node<'w>>,
    /// Whether they do so because the job has waited, and not for a loop.
    pub follows_wait: bool,
}

impl<AsOf> Default for Route<'_, AsOf> {
    fn default() -> Self {
        Self {
            sites: BTreeMap::new(),
            changed: BTreeMap::new(),
            rounds: BTreeSet::new(),
            follows_wait: false,
        }
    }
}

impl<'w, AsOf: Clone> Route<'w, AsOf> {
    pub fn merge(&mut self, other: &Self) {
        self.sites.extend(other.sites.clone());
        self.changed.extend(other.changed.clone());
        self.rounds.extend(&other.rounds);
    }

    pub fn add_parameter(&mut self, family: &Rc<Family<'w>>) {
        self.changed.insert(family.members[0], family.clone());
        for call in family.inner_calls() {
            self.sites.entry(call).or_insert(None);
        }
    }

    /// The sites that take the as-of which the entry point has read at its start.
    pub fn threaded_sites(&self) -> impl Iterator<Item = Node<'w>> {
        let sites = self.sites.iter().filter(|it| it.1.is_none());
        sites.map(|it| *it.0).filter(|it| !self.rounds.contains(it))
    }

    pub fn changed_functions(&self) -> impl Iterator<Item = Node<'w>> {
        (self.changed.values()).flat_map(|it| it.members.iter().copied())
    }

    /// Whether the as-of gets all the way along the chain.
    pub fn freezes(&self, chain: &Chain<'w>) -> bool {
        let uses_parameter = |site: &&Node<'w>| {
            matches!(self.sites.get(site), Some(None))
                && !self.rounds.contains(site)
                && self.changed_functions().any(|it| it == site.root())
        };
        (chain.iter().find(|it| !uses_parameter(it))).is_none_or(|it| self.sites.contains_key(it))
    }

    /// What was done, in a few words, with the backend's own phrases.
    pub fn describe(&self, own: impl IntoIterator<Item = String>) -> String {
        let names = Vec::from_iter(self.changed.keys().map(|it| format!("`{}`", title(*it))));
        let mut parts = match names.len() {
            0 => Vec::new(),
            1..=4 => vec![format!("passed `as_of` to {}", names.join(", "))],
            count => vec![format!("passed `as_of` to {count} functions")],
        };
        parts.extend(own);
        if self.follows_wait {
            parts.push("the job reads AS_OF, or else the clock, after it has waited".into());
        } else if !self.rounds.is_empty() {
            parts.push("the loop reads AS_OF, or else the clock, in each round".into());
        }
        parts.join("; ")
    }
}

/// Functions that must keep the same signature: a method and those that override or implement it,
/// or the versions of one function.
pub struct Family<'w> {
    pub members: Vec<Node<'w>>,
    pub calls: Vec<Node<'w>>,
    pub calls_outside_tests: Vec<Node<'w>>,
}

/// The family of each function that was asked about.
#[derive(Default)]
pub struct Families<'w>(RefCell<FxHashMap<Node<'w>, Result<Rc<Family<'w>>, Refusal>>>);

impl<'w> Families<'w> {
    pub fn get(
        &self,
        root: Node<'w>,
        find: impl FnOnce() -> Result<Family<'w>, Refusal>,
    ) -> Result<Rc<Family<'w>>, Refusal> {
        let known = self.0.borrow().get(&root).cloned();
        let family = known.unwrap_or_else(|| find().map(Rc::new));
        self.0.borrow_mut().insert(root, family.clone());
        family
    }
}

impl<'w> Family<'w> {
    pub fn new(
        members: Vec<Node<'w>>,
        calls: Vec<Node<'w>>,
        is_test: impl Fn(Node) -> bool,
    ) -> Self {
        Self {
            calls_outside_tests: calls.iter().copied().filter(|it| !is_test(*it)).collect(),
            members,
            calls,
        }
    }

    /// The calls by which a member runs itself or another, and hands on what it was given.
    pub fn inner_calls(&self) -> impl Iterator<Item = Node<'w>> {
        (self.calls.iter().copied()).filter(|it| self.members.contains(&it.root()))
    }
}

/// The function's name, with its type's if it has one.
pub fn title(root: Node) -> String {
    match root.function().map(|it| (&it.owner, &it.name)) {
        Some((Some(owner), name)) if root.file.language == Language::Rust => {
            format!("{}::{name}", last_segment(owner))
        }
        Some((Some(owner), name)) => format!("{owner}.{name}"),
        other => other.map(|it| it.1.clone()).unwrap_or_default(),
    }
}
