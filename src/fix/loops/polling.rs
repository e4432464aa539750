//! A loop that wakes on a timer and fetches its own input is a batch job in each round. It can take
//! an as-of, provided that a live run reads the clock anew wherever time may have passed.

use super::{Loops, is_stop_flag, repeaters, unconditional_parts};
use crate::catalog::{Role, Words};
use crate::dataflow;
use crate::fix::Refusal;
use crate::fix::eligibility::Candidate;
use crate::ir::{Kind, Node};
use crate::limits;

/// How often a repaired job reads its as-of.
#[derive(Clone, Copy, PartialEq)]
pub enum Frequency {
    Once,
    /// Again wherever the job has waited.
    AfterWaits,
    EachRound,
}

impl Frequency {
    /// Plans with one reading for the run, and if a loop forbids that, with one for each round.
    pub fn lowest<T>(
        candidate: &Candidate,
        plan: impl Fn(Self) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        match plan(Self::Once) {
            Err(Refusal::Service(_)) if !candidate.stamps_moment => plan(Self::EachRound),
            planned => planned,
        }
    }
}

impl<'w> Loops<'_, 'w> {
    /// Whether an as-of that is read this often can serve the code in an endless loop.
    pub fn allows(&self, repetition: Node<'w>, frequency: Frequency) -> bool {
        frequency == Frequency::EachRound && self.is_polling(repetition)
    }

    /// Whether the site reads the as-of itself, because one from its function's caller would be old.
    /// Any call may take time: a row that it fetched could be dated after such an as-of, and
    /// `(as_of - row.time).to_std()?` would fail.
    pub fn starts_round(&self, site: Node<'w>, frequency: Frequency) -> bool {
        let takes_time = |it: Node<'w>| {
            (it.is_call() || it.kind() == Kind::Race)
                && it != site
                && it.span().end <= site.span().end
                && !matches!(self.program.role(it), Some(Role::Print | Role::Harmless))
        };
        let mut body = site
            .root()
            .last_child()
            .into_iter()
            .flat_map(Node::descendants);
        match frequency {
            Frequency::Once => false,
            Frequency::AfterWaits => self.follows_wait(site),
            Frequency::EachRound => repeaters(site).next().is_some() || body.any(takes_time),
        }
    }

    fn is_polling(&self, repetition: Node<'w>) -> bool {
        let depth = limits::ACTION_DEPTH;
        let waits = |it: Node<'w>| {
            self.waits_for_timer(it)
                || (self.bodies(it, depth)).any(|it| self.always_waits(it, depth - 1))
        };
        let receives =
            |it: Node<'w>| self.is_library_call(it, Words::StreamReads) || self.receives(it, depth);
        let header = repetition.children().nth_back(1);
        repetition.descendants().any(waits)
            && !repetition.descendants().any(receives)
            && !header.is_some_and(|it| self.is_endless_source(it))
            && !self.consumes_stream(repetition)
            && !self.is_menu(repetition)
    }

    /// Whether the call waits for a message, other than the one that tells the program to stop.
    fn receives(&self, call: Node<'w>, depth: u8) -> bool {
        let is_own = self.is_library_call(call, Words::Serves) && !self.waits_for_timer(call)
            || call.is_call()
                && (Words::ChannelReads.occur_in(call.name()) || self.reads_queue(call));
        let mut parts = self.bodies(call, depth).flat_map(unconditional_parts);
        is_own && !call.chain().any(is_stop_flag) || parts.any(|it| self.receives(it, depth - 1))
    }

    /// Whether the code uses a message broker's consumer.
    pub fn consumes_stream(&self, code: Node<'w>) -> bool {
        let origins = (code.descendants()).flat_map(|it| dataflow::values(self.program, it));
        (origins.chain(code.descendants())).any(|it| self.program.plays(it, Role::Consumer))
    }
}
