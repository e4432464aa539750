//! A finding's identity, which holds no line number and no white space.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Finding;
use super::units::Unit;
use crate::catalog::Lint;
use crate::ir::{File, FileId, Kind, Node, NodeId, last_segment};

pub fn of(unit: &Unit) -> String {
    let flow = unit.main;
    of_node(unit.lint, flow.entry, flow.name.unwrap_or_default())
}

pub fn of_node(lint: Lint, node: Node, name: &str) -> String {
    with_destination(lint, node, name, &destination(node))
}

fn with_destination(lint: Lint, node: Node, name: &str, destination: &str) -> String {
    let mut parts = vec![lint.name(), &node.file.path];
    parts.extend(function_name(node));
    parts.extend([last_segment(node.name()), name, destination]);
    digest(&parts)
}

/// The nodes at which a fault could be reported. A release that corrects a finding's lint or its
/// place of report must still find it in an older baseline.
#[derive(Default)]
pub struct Aliases {
    nodes: Vec<(FileId, NodeId)>,
    /// Those of the value at its other ends, any of which a release may have reported.
    names: Vec<String>,
}

pub fn aliases(unit: &Unit) -> Aliases {
    let nodes = unit
        .flows()
        .flat_map(|it| it.steps.iter().map(|it| it.node).chain([it.end]));
    let nodes = BTreeSet::from_iter(nodes.chain(unit.companions.iter().copied()));
    Aliases {
        nodes: nodes.into_iter().map(|it| (it.file.id, it.id)).collect(),
        names: unit.names.iter().map(|it| it.to_string()).collect(),
    }
}

impl Aliases {
    /// Each fingerprint that a finding of `lint` in the file at `path` could have had, before it was
    /// numbered. The name in it is that of some variable, field or key on the value's way, and
    /// baselines hold some columns of SQL with no destination, or in T-SQL's brackets.
    pub fn fingerprints<'s>(
        &'s self,
        files: &'s [File],
        lint: Lint,
        path: &'s str,
    ) -> impl Iterator<Item = String> {
        let nodes = self
            .nodes
            .iter()
            .map(|(file, id)| files[file.index()].node(*id));
        let roots = BTreeSet::from_iter(nodes.clone().map(Node::root));
        let named = roots
            .into_iter()
            .flat_map(Node::descendants)
            .map(Node::name);
        let words = named.flat_map(|it| {
            it.split(|it: char| !it.is_alphanumeric() && it != '_')
                .chain([it])
        });
        let names = BTreeSet::from_iter(
            words
                .chain(self.names.iter().map(String::as_str))
                .chain([""]),
        );
        let here = nodes.filter(move |it| it.file.path == path);
        here.flat_map(move |node| {
            let destination = destination(node);
            let of_name =
                |name| [&destination, ""].map(|it| with_destination(lint, node, name, it));
            let bracketed = format!("[{destination}]");
            let of_t_sql =
                (node.is_sql()).then(|| with_destination(lint, node, &bracketed, &bracketed));
            Vec::from_iter(names.iter().copied().flat_map(of_name).chain(of_t_sql))
        })
    }

    pub fn is_in(&self, files: &[File], path: &str) -> bool {
        self.nodes.iter().any(|it| files[it.0.index()].path == path)
    }
}

/// The fingerprint of the copy with this number, from 0.
pub fn numbered(fingerprint: &str, number: usize) -> String {
    digest(&[fingerprint, &number.to_string()])
}

/// Numbers findings that are alike, in the order given, so that a second copy of a fault is new.
pub fn tell_copies_apart(findings: &mut [Finding]) {
    let mut copies: FxHashMap<String, usize> = FxHashMap::default();
    for finding in findings {
        let count = copies.entry(finding.fingerprint.clone()).or_default();
        finding.fingerprint = numbered(&finding.fingerprint, *count);
        *count += 1;
    }
}

/// The variable, field or key that the read's expression is given to.
fn destination(read: Node<'_>) -> String {
    let named = read.ancestors().find_map(|it| match it.kind() {
        Kind::Assign => it.child(0),
        Kind::Named => Some(it),
        _ => None,
    });
    match named.map_or("", Node::name) {
        // Stored fingerprints spell a computed column of SQL without its file or table.
        name if name.starts_with("$columns") => format!("$columns.{}", last_segment(name)),
        name => name.into(),
    }
}

fn function_name(node: Node<'_>) -> [&str; 2] {
    let function = node.function();
    let owner = function
        .and_then(|it| it.owner.as_deref())
        .unwrap_or_default();
    [last_segment(owner), function.map_or("", |it| &it.name)]
}

/// 64-bit FNV-1a. Users store these values, so the function must never change.
pub fn digest(parts: &[&str]) -> String {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    format!("{hash:016x}")
}
