//! When and how often code runs. A time that is read at start-up is right for a job, and wrong
//! for whatever keeps running.

use std::collections::BTreeSet;

use super::code::{Code, holds, imports};
use super::entries::Entry;
use super::{KNOWN, is_in};
use crate::catalog::{Role, Words};
use crate::dataflow;
use crate::fix::loops::{Frequency, repeaters};
use crate::fix::{Refusal, try_reach};
use crate::ir::{File, Kind, Node, last_segment};
use crate::limits;

impl<'w> Code<'_, 'w> {
    /// Whether the code can run twice in one run.
    pub fn may_repeat(&self, mut site: Node<'w>) -> bool {
        let mut seen = BTreeSet::new();
        while repeaters(site).next().is_none() && seen.insert(site.root()) {
            if matches!(self.entry(site.root(), site), Ok(Some(Entry::Environment))) {
                return false;
            }
            match self.family(site.root()) {
                Ok(family) if family.calls_outside_tests.len() == 1 => {
                    site = family.calls_outside_tests[0]
                }
                _ => return true,
            }
        }
        true
    }

    /// The as-of keeps the offset with which it was read, so the zone must be set before that.
    pub fn ensure_zone_is_settled(&self, read: Node<'w>) -> Result<(), Refusal> {
        let with_callers = |site: Node<'w>| {
            let callers =
                |root| Vec::from_iter(self.program.callers(root).iter().map(|it| it.root()));
            let mut roots = dataflow::reachable([site.root()], limits::CALLERS, callers).states;
            roots.retain(|it| !self.is_test(it.file));
            roots
        };
        let is_at_start = |call: Node<'w>| {
            let may_need_as_of = |it: Node<'w>| {
                it.is_call()
                    && (self.program.role(it) == Some(Role::Calendar)
                        || !self.program.callees(it).is_empty())
            };
            let statements = call
                .root()
                .last_child()
                .into_iter()
                .flat_map(Node::children);
            let so_far = statements.filter(|it| it.span().start <= call.span().start);
            matches!(self.entry(call.root(), call), Ok(Some(_)))
                && !so_far.flat_map(Node::descendants).any(may_need_as_of)
        };
        let is_late = |call: &Node<'w>| {
            let runners = with_callers(read);
            !is_at_start(*call) && with_callers(*call).iter().any(|it| runners.contains(it))
        };
        let nodes = self.files_with(&KNOWN.sets_zone).flat_map(File::nodes);
        let mut calls =
            nodes.filter(|it| it.is_call() && last_segment(it.name()) == KNOWN.sets_zone);
        calls
            .find(is_late)
            .map_or(Ok(()), |it| Err(Refusal::ZoneChange(self.place(it))))
    }

    /// Refuses code that anything but polling loops keeps running, through any chain of calls. A
    /// scheduler's task is refused too: `AS_OF` in its loop would disagree with the run's own date.
    pub fn ensure_only_polled(&self, site: Node<'w>) -> Result<(), Refusal> {
        try_reach(site, |site| {
            self.ensure_runs_with_function(site, Frequency::EachRound)?;
            if self
                .entry(site.root(), site)?
                .is_some_and(|it| it != Entry::Environment)
            {
                return Err(Refusal::Service(self.place(site)));
            }
            let callers = self.program.callers(site.root());
            Ok(callers
                .iter()
                .copied()
                .filter(|it| !self.is_test(it.file))
                .collect())
        })
    }

    /// Refuses code that a loop or a lambda in its own function keeps running.
    pub fn ensure_runs_with_function(
        &self,
        site: Node<'w>,
        frequency: Frequency,
    ) -> Result<(), Refusal> {
        for repeater in repeaters(site) {
            let waits = || {
                repeater
                    .descendants()
                    .any(|it| self.program.role(it) == Some(Role::Sleep))
            };
            let consumes = |it| self.loops.consumes_stream(it);
            let keeps_running = || {
                self.loops.is_endless(repeater)
                    || repeater.kind() == Kind::While && (waits() || consumes(repeater))
                    || repeater.kind() == Kind::For && repeater.child(1).is_some_and(consumes)
            };
            if repeater.kind() == Kind::Closure {
                self.ensure_called_in_run(repeater, frequency)?;
            } else if keeps_running() && !self.loops.allows(repeater, frequency) {
                return Err(Refusal::Service(self.place(repeater)));
            }
        }
        Ok(())
    }

    /// Refuses a nested function that keeps running, by itself or through those beside it.
    pub fn ensure_runs_with_outer(
        &self,
        nested: Node<'w>,
        outer: Node<'w>,
        frequency: Frequency,
    ) -> Result<(), Refusal> {
        try_reach(nested, |root| {
            let mentions = self.program.callers(root);
            if self.loops.is_endless_recursion(root, &mentions) {
                return Err(Refusal::Service(self.place(root)));
            }
            for &mention in mentions.iter() {
                if !mention.is_call() {
                    self.ensure_called_in_run(mention, frequency)?;
                }
                self.ensure_runs_with_function(mention, frequency)?;
            }
            let users = mentions.iter().map(|it| it.root());
            Ok(Vec::from_iter(users.filter(|it| {
                *it != outer && self.enclosing(*it).is_some()
            })))
        })
    }

    /// A nested function has the as-of of the one around it, which may wait before it calls.
    pub fn follows_wait(&self, site: Node<'w>) -> bool {
        let mentions = |it: Node<'w>| match self.enclosing(it.root()) {
            Some(_) => self.program.callers(it.root()).to_vec(),
            None => Vec::new(),
        };
        let sites = dataflow::reachable([site], limits::CALLERS, mentions).states;
        sites.into_iter().any(|it| self.loops.follows_wait(it))
    }

    /// Refuses a lambda or a nested function that is given to something which may call it later.
    pub fn ensure_called_in_run(
        &self,
        function: Node<'w>,
        frequency: Frequency,
    ) -> Result<(), Refusal> {
        let user = function
            .ancestors()
            .find(|it| it.kind() != Kind::Named)
            .unwrap_or(function);
        let name = last_segment(user.name());
        let is_known = is_in(&KNOWN.runs_function, name) || Words::RunsClosure.include(name);
        let is_flink = imports(function.file, "pyflink") || imports(function.file, "bytewax");
        if user.is_call() && is_known && !is_flink && !self.is_near_stream(function.file) {
            // A comprehension is such a call too.
            let mut sources = user.children().filter(|it| !function.is_within(*it));
            return match sources.any(|it| self.loops.has_lasting_producer(it)) {
                true => Err(Refusal::Service(self.place(user))),
                false => Ok(()),
            };
        }
        // `is_recent = lambda row: ...`
        let variable = user
            .child(0)
            .filter(|it| user.kind() == Kind::Assign && it.variable().is_some());
        let Some(variable) = variable.filter(|_| {
            function.kind() == Kind::Closure && self.definition(function.root()).is_some()
        }) else {
            let receiver = if name.is_empty() { "other code" } else { name }.into();
            return Err(Refusal::Handler {
                receiver,
                place: self.place(function),
            });
        };
        variable
            .occurrences()
            .filter(|it| !it.is_target())
            .try_for_each(|it| {
                match it
                    .parent()
                    .filter(|call| call.kind() == Kind::Invoke && it.position() == 0)
                {
                    Some(call) if !call.is_within(function) => {
                        self.ensure_runs_with_function(call, frequency)
                    }
                    Some(_) => Ok(()),
                    None => self.ensure_called_in_run(it, frequency),
                }
            })
    }

    /// Whether the file, or one that it imports, starts a stream of Spark's.
    pub fn is_near_stream(&self, file: &'w File) -> bool {
        let imported = self
            .program
            .imports_of(file)
            .into_iter()
            .filter_map(|it| self.program.home_of(file.realm, &it));
        imported
            .chain([file])
            .any(|file| KNOWN.streams.iter().any(|it| holds(self.text(file), it)))
    }
}
