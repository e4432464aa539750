//! Which writes of a local variable each read can see.

use std::rc::Rc;

use super::Program;
use crate::catalog::Fact;
use crate::ir::statement::{Rows, Source};
use crate::ir::{Import, Kind, Node};

impl<'a> Program<'a> {
    /// The places after a write that read its variable by a name in a string.
    pub fn reads_by_name(&self, write: Node<'a>) -> Vec<Node<'a>> {
        [self.locals_after(write), self.queries_of(write)].concat()
    }

    /// DuckDB's `select * from orders` reads the data frame of that name.
    fn queries_of(&self, write: Node<'a>) -> Vec<Node<'a>> {
        let (file, sql) = (write.file, &write.file.sql);
        let reads_variables = |it: &Import| {
            self.catalog.knows(
                file.language,
                Fact::ReadsVariables,
                it.path.split('.').next().unwrap_or_default(),
            )
        };
        if sql.queries.is_empty() || !file.imports().any(reads_variables) {
            return Vec::new();
        }
        let is_it =
            |it: &Source| matches!(&it.rows, Rows::Table(table) if *table.name == *write.name());
        let queries = sql.queries.iter().filter(|it| it.sources.iter().any(is_it));
        let strings = queries.filter_map(|it| Some(file.node(sql.statement(it.statement).string?)));
        Vec::from_iter(strings.filter(|it| *it > write && it.root() == write.root()))
    }

    /// The calls of `locals()` after a write, if a template in the file has a hole for the variable.
    fn locals_after(&self, write: Node<'a>) -> Vec<Node<'a>> {
        let is_locals = |it: &Node<'a>| it.kind() == Kind::Call && it.name() == "locals";
        let root = write.root();
        let calls = (self.locals).get(root, || root.descendants().filter(is_locals).collect());
        let has_hole = || {
            let holes = [
                format!("{{{}", write.name()),
                format!("%({})", write.name()),
            ];
            (write.file.names().iter()).any(|text| holes.iter().any(|it| text.contains(it)))
        };
        Vec::from_iter(calls.iter().copied().filter(|it| *it > write && has_hole()))
    }

    /// These two remember their answers, since searches keep coming back to a variable.
    pub fn reads_after(&self, write: Node<'a>) -> Rc<[Node<'a>]> {
        self.reads_after.list(write, || reads_after(write))
    }

    pub fn writes_before(&self, read: Node<'a>) -> Rc<[Node<'a>]> {
        self.writes_before.list(read, || writes_before(read))
    }
}

/// The reads that can see what happened to a variable at `write`.
pub fn reads_after(write: Node<'_>) -> Vec<Node<'_>> {
    let writes = Writes::of(write);
    let reads = write
        .occurrences()
        .filter(|it| *it != write && !it.is_target());
    if writes.all == [write] {
        return reads.collect();
    }
    reads
        .filter(|&read| writes.reaches(write, read, &writes.on_every_path_to(read)))
        .collect()
}

/// The writes whose value `read` can see.
pub fn writes_before(read: Node<'_>) -> Vec<Node<'_>> {
    let writes = Writes::of(read);
    if writes.all.len() == 1 {
        return writes.all;
    }
    let passed = writes.on_every_path_to(read);
    let all = writes.all.iter().copied();
    all.filter(|&it| writes.reaches(it, read, &passed))
        .collect()
}

/// The writes of one variable.
struct Writes<'a> {
    all: Vec<Node<'a>>,
    /// Each after the block in which it is sure to run, in the order of the blocks.
    by_region: Vec<(Node<'a>, Node<'a>)>,
    /// The functions that hold them.
    roots: Vec<Node<'a>>,
}

impl<'a> Writes<'a> {
    fn of(variable: Node<'a>) -> Self {
        let all = match variable.kind() {
            Kind::Local(id) => variable.file.writes(id).collect(),
            _ => Vec::new(),
        };
        let mut by_region = Vec::from_iter(all.iter().filter_map(|&it| Some((region(it)?, it))));
        by_region.sort();
        let mut roots = Vec::from_iter(all.iter().map(|it| it.root()));
        roots.dedup();
        Self {
            all,
            by_region,
            roots,
        }
    }

    /// Those that every path to `read` passes.
    fn on_every_path_to(&self, read: Node<'a>) -> Vec<Node<'a>> {
        let inside = |region: Node<'a>| {
            let first = self.by_region.partition_point(|it| it.0 < region);
            self.by_region[first..]
                .iter()
                .take_while(move |it| it.0 == region)
        };
        let around = read.self_and_ancestors().flat_map(inside);
        around.map(|it| it.1).filter(|it| *it < read).collect()
    }

    /// `passed` are the writes on every path to `read`.
    fn reaches(&self, write: Node, read: Node, passed: &[Node]) -> bool {
        if write < read {
            return !passed.iter().any(|it| *it > write) && !are_exclusive(write, read);
        }
        // A later write is seen on the next round of a loop, unless that round writes first.
        let repeats = |it: &Node| matches!(it.kind(), Kind::For | Kind::While | Kind::Closure);
        let shared = (write.ancestors().filter(repeats)).find(|&it| read.is_within(it));
        // So it is on the next call of a nested function that shares the variable.
        let root = write.root();
        let is_shared = self.roots.iter().any(|it| *it != root) && read.root() == root;
        let round = shared.or(is_shared.then_some(root));
        round.is_some_and(|round| !passed.iter().any(|it| it.is_within(round)))
    }
}

/// The node within which every later read is sure to come after `write`.
fn region(write: Node<'_>) -> Option<Node<'_>> {
    let binder = write.binder()?;
    let region = match binder.kind() {
        Kind::Arm | Kind::For => Some(binder),
        _ => binder.parent(),
    };
    region.filter(|it| it.kind() != Kind::Branch)
}

/// Whether the two stand in different arms of one choice that no loop repeats.
fn are_exclusive(write: Node, read: Node) -> bool {
    let mut below = write;
    for shared in write.ancestors() {
        if read.is_within(shared) {
            let is_choice = matches!(shared.kind(), Kind::Branch | Kind::Match);
            let mut around = shared.ancestors();
            return is_choice && below.position() > 0 && !around.any(Node::is_loop);
        }
        below = shared;
    }
    false
}
