//! When and how often code runs. A time that is read at start-up is right for a job, and wrong
//! for whatever keeps running.

use std::collections::BTreeSet;

use super::code::Code;
use crate::catalog::{Fact, Role, Words};
use crate::dataflow::{self, Edge, Point, Step, Use};
use crate::fix::loops::{Frequency, repeaters};
use crate::fix::refusal::Refusal;
use crate::fix::try_reach;
use crate::ir::{Kind, Node, last_segment};

impl<'w> Code<'_, 'w> {
    /// Refuses code that a service's loop or handler runs, through any chain of calls.
    pub fn ensure_outside_service(
        &self,
        site: Node<'w>,
        frequency: Frequency,
    ) -> Result<(), Refusal> {
        try_reach(site, |site| {
            self.ensure_runs_with_function(site, frequency)?;
            match self.family(site.root()) {
                Ok(family) if self.loops.is_endless_recursion(site.root(), &family.calls) => {
                    Err(Refusal::Service(self.workspace.place(site.root())))
                }
                Ok(family) => Ok(family.calls_outside_tests.clone()),
                Err(handler @ Refusal::Handler { .. }) => Err(handler),
                Err(_) => Ok(Vec::new()),
            }
        })
    }

    /// Refuses code that a loop or closure in its own function keeps running.
    pub fn ensure_runs_with_function(
        &self,
        site: Node<'w>,
        frequency: Frequency,
    ) -> Result<(), Refusal> {
        try_reach(site, |site| match repeaters(site).next() {
            None => Ok(Vec::new()),
            Some(closure) if closure.kind() == Kind::Closure => self.places_of(closure),
            Some(it) if self.loops.is_endless(it) && !self.loops.allows(it, frequency) => {
                Err(Refusal::Service(self.workspace.place(it)))
            }
            Some(repetition) => Ok(vec![repetition]),
        })
    }

    /// Whether the code can run twice in one run.
    pub fn may_repeat(&self, mut site: Node<'w>) -> bool {
        let runs_once = |it: Node<'w>| {
            it.kind() == Kind::Closure
                && it.parent().is_some_and(|it| {
                    self.program.role(it) == Some(Role::Fallback)
                        || Words::Spawns.occur_in(it.name())
                        || Words::Awaits.occur_in(it.name())
                })
        };
        let mut seen = BTreeSet::new();
        while repeaters(site).all(runs_once) && seen.insert(site.root()) {
            let Ok(family) = self.family(site.root()) else {
                return true;
            };
            match family.calls_outside_tests[..] {
                [] => return !self.is_entry_point(site.root()),
                [only] => site = only,
                _ => return true,
            }
        }
        true
    }

    /// The closure itself and every expression that gives it, unless it gets to something that may
    /// call it after the run's work is done.
    fn places_of(&self, closure: Node<'w>) -> Result<Vec<Node<'w>>, Refusal> {
        let mut keeper = None;
        let start = Point::new(closure);
        let (points, is_complete) = dataflow::forward_slice(self.program, start, |point, step| {
            self.closure_step(point, step).unwrap_or_else(|receiver| {
                keeper.get_or_insert((receiver, point.node));
                Vec::new()
            })
        });
        match keeper {
            Some((receiver, value)) => Err(Refusal::Handler {
                receiver: receiver.replace('.', "::"),
                place: self.workspace.place(value),
            }),
            None if !is_complete => Err(Refusal::Untraced(format!(
                "pass `as_of` to the closure at {} if it only runs as part of the job",
                self.workspace.place(closure)
            ))),
            None => Ok(points.into_iter().map(|it| it.node).collect()),
        }
    }

    /// Where a closure goes next, or else the name of the field or call that keeps it.
    fn closure_step(&self, point: Point<'w>, step: Step<'w>) -> Result<Vec<Step<'w>>, &'w str> {
        let (program, value) = (self.program, point.node);
        let (Step::Move(Point { node: user, .. }, _) | Step::Use(Use::Library(user))) = step else {
            return Ok(Vec::new());
        };
        let wraps = || {
            let language = value.file.language;
            let is_wrapper = |it| program.catalog.knows(language, Fact::Wrappers, it);
            user.kind() == Kind::Call && user.name().split('.').any(is_wrapper)
        };
        let result = vec![Step::Move(point.at(user), Edge::Plain)];
        match user.kind() {
            Kind::Named => Err(user.name()),
            Kind::Field if user.is_target() => Err(user.name()),
            _ if !user.is_call() || value.parent() != Some(user) || point.is_write => {
                Ok(vec![step])
            }
            _ if wraps() => Ok(result),
            // It is called here, or is a future that is driven here.
            Kind::Invoke | Kind::Method if user.child(0) == Some(value) => {
                Ok(if program.knows(Fact::KeepType, user) {
                    result
                } else {
                    Vec::new()
                })
            }
            Kind::Invoke => Err(user.child(0).map_or("", Node::name)),
            _ if self.is_done_with_closure(user, value) => Ok(Vec::new()),
            _ => Err(user.name()),
        }
    }

    fn is_done_with_closure(&self, call: Node<'w>, closure: Node<'w>) -> bool {
        let name = last_segment(call.name());
        let is_future = self.workspace.text(closure).starts_with("async");
        let is_known = name.ends_with('!')
            || Words::RunsClosure.include(name)
            || Words::RunsClosure.occur_in(name) && !Words::Routes.occur_in(name)
            || matches!(
                self.program.role(call),
                Some(Role::Map | Role::Select | Role::Fallback)
            );
        is_future
            || is_known
                && !call
                    .receiver()
                    .is_some_and(|it| self.loops.is_endless_source(it))
    }
}
