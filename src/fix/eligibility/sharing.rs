//! A reading that is data and also serves something that needs the real clock. If a variable holds
//! it, that other use can often be given a reading of its own.

use std::collections::BTreeSet;

use super::Assessor;
use super::grain::Grain;
use super::uses::Uses;
use crate::catalog::{Lint, Reason, Role, Topic, Words};
use crate::check::judged;
use crate::facts::time::Time;
use crate::facts::trace::StepKind;
use crate::ir::{Kind, Node, last_segment};
use crate::limits;
use crate::rules::{Judged, Outcome};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Timing,
    Credential,
    Scratch,
    Stopwatch,
    Pacing,
    Audit,
}

/// A `let` that is written a second time, with the real clock.
#[derive(Clone)]
pub struct Split<'a> {
    pub declaration: Node<'a>,
    /// The reads of its variable that move to the copy.
    pub real_uses: Vec<Node<'a>>,
}

impl Purpose {
    /// What the flow does that needs the real clock, or the record's time.
    pub fn of(flow: &Judged) -> Option<Self> {
        match flow.verdict.outcome {
            Outcome::Report(_) if is_harm(flow) => {
                matches!(flow.lint()?, Lint::Timer | Lint::Rate | Lint::Expiry)
                    .then_some(Self::Timing)
            }
            Outcome::Clear(Reason::Auth) => Some(Self::Credential),
            Outcome::Clear(Reason::Scratch) => Some(Self::Scratch),
            Outcome::Clear(Reason::Audit) => Some(Self::Audit),
            _ if matches!(flow.evidence.time, Time::Elapsed | Time::Slope) => {
                (!is_cut_to_day(flow)).then_some(Self::Stopwatch)
            }
            Outcome::Clear(Reason::Pacing) if flow.evidence.time != Time::Present => {
                is_waited_for(flow).then_some(Self::Pacing)
            }
            _ => None,
        }
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Timing => {
                "drives a timer, a rate or an expiry, or tests a time that the job has stamped"
            }
            Self::Credential => "dates a credential",
            Self::Scratch => "makes a temporary name or a seed",
            Self::Stopwatch => "measures elapsed time",
            Self::Pacing => "paces the job",
            Self::Audit => "fills an audit column",
        }
    }

    /// An expiry or a signature has to agree with the time that is written beside it.
    fn may_read_apart(self) -> bool {
        !matches!(self, Self::Timing | Self::Credential)
    }
}

impl<'a> Assessor<'_, 'a> {
    /// Parts the uses of the variable that holds the reading, if each is data or has another
    /// purpose, and none is both. `flows` are those of `entry`.
    pub(super) fn split(&self, entry: Node<'a>, flows: &[&Judged<'a>]) -> Option<Split<'a>> {
        let shared: Vec<&Judged> = (flows.iter().copied())
            .filter(|it| Purpose::of(it).is_some())
            .collect();
        let mut purposes = shared.iter().filter_map(|it| Purpose::of(it));
        let is_needless = shared.is_empty() && !flows.iter().any(|it| is_logged(it));
        if is_needless || !purposes.all(Purpose::may_read_apart) {
            return None;
        }
        let declaration = entry.ancestors().find(|it| it.kind() == Kind::Assign)?;
        let variable = declaration.child(0)?;
        let reads = self.program.reads_after(variable);
        let is_constant = reads
            .iter()
            .all(|it| *self.program.writes_before(*it) == [variable]);
        if !is_constant || !self.can_be_copied(declaration) {
            return None;
        }

        // Each use is followed as if it were a read.
        let sources = Vec::from_iter(reads.iter().map(|it| (*it, flows[0].model)));
        let parted = judged::from(self.analysis.facts, self.analysis.project, &sources);

        let chain: Vec<Node> = flows[0].uses().collect();
        let uses = self.uses(&chain, &[]);
        let needs_real_clock = |read: &Node<'a>| {
            let own = || parted.iter().filter(|it| it.steps[0].node == *read);
            let serves =
                |it: &Judged<'a>| !is_harm(it) && shared.iter().any(|shared| shared.end == it.end);
            own().any(serves) || only_times_logs(*read, &uses, &Vec::from_iter(own()))
        };
        let real_uses: BTreeSet<Node> = reads.iter().copied().filter(needs_real_clock).collect();
        let (real, frozen): (Vec<&Judged>, Vec<&Judged>) =
            (parted.iter()).partition(|it| real_uses.contains(&it.steps[0].node));
        let mut harms = flows.iter().filter(|it| is_harm(it));
        let is_clean = !real.is_empty()
            && !real.iter().any(|it| is_harm(it))
            && harms.all(|harm| frozen.iter().any(|it| it.end == harm.end))
            && frozen.iter().all(|it| Purpose::of(it).is_none())
            && (shared.iter()).all(|shared| real.iter().any(|it| it.end == shared.end))
            && real_uses.iter().all(|it| self.can_be_renamed(*it));
        is_clean.then(|| Split {
            declaration,
            real_uses: real_uses.into_iter().collect(),
        })
    }

    /// Whether it is a plain `let` whose value can be computed twice.
    fn can_be_copied(&self, declaration: Node<'a>) -> bool {
        let Some((variable, value)) = declaration.child(0).zip(declaration.child(1)) else {
            return false;
        };
        let text = &self.analysis.source(declaration).text;
        let (whole, name) = (declaration.span().range(), variable.span().range());
        variable.variable().is_some()
            && text.get(whole.start..name.start).map(str::trim) == Some("let")
            && text[whole.end..].starts_with(';')
            && !text[..whole.start].trim_end().ends_with(']')
            && value.descendants().all(|it| it.variable().is_none())
            && self.has_no_effect(value, limits::WRAPPERS)
    }

    /// Only constants, times and spans may take part, and the project's functions of those.
    fn has_no_effect(&self, value: Node<'a>, depth: u8) -> bool {
        let program = self.program;
        value.descendants().all(|node| match node.kind() {
            Kind::Assign => node.child(0).is_some_and(|it| it.variable().is_some()),
            _ if !node.is_call() => true,
            _ if node
                .receiver()
                .is_some_and(|it| program.global(it).is_some()) =>
            {
                false
            }
            _ => match &program.callees(node)[..] {
                [] => {
                    node.kind() == Kind::Method
                        || matches!(program.role(node), Some(Role::Calendar | Role::Convert))
                        || program.topics(node.name()).has(Topic::Span)
                }
                callees => {
                    depth > 0
                        && callees
                            .iter()
                            .all(|it| self.has_no_effect(it.root, depth - 1))
                }
            },
        })
    }

    /// The place of a name in a format string that has escapes may be only a guess.
    fn can_be_renamed(&self, read: Node<'a>) -> bool {
        let (text, range) = (&self.analysis.source(read).text, read.span().range());
        let is_in_string = (read.parent())
            .is_some_and(|it| it.kind() == Kind::Template && it.span().contains(read.span()));
        text.get(range.clone()) == Some(read.name())
            && (!is_in_string || text[..range.start].ends_with('{'))
    }
}

/// Whether the use gives a log its time of day, or a lag. A log of the day, of a cutoff or of
/// something called an as-of tells what the job works on, and must agree with the data.
fn only_times_logs<'a>(read: Node<'a>, uses: &Uses<'a>, flows: &[&Judged<'a>]) -> bool {
    let is_as_of = Words::JobAsOf.occur_in(read.name()) && read.name() != "now";
    let ends = || {
        flows
            .iter()
            .filter(|it| !it.verdict.is_cleared_as(Reason::Unused))
    };
    let is_fine = |end: Node<'a>| {
        uses.reached
            .get(&end)
            .is_some_and(|it| *it != Grain::Coarse)
    };
    !is_as_of
        && ends().next().is_some()
        && ends().all(|it| is_logged(it) && (it.evidence.time == Time::Age || is_fine(it.end)))
}

fn is_logged(flow: &Judged) -> bool {
    flow.verdict.is_cleared_as(Reason::Telemetry)
        && matches!(flow.evidence.time, Time::Present | Time::Age)
}

fn is_harm(flow: &Judged) -> bool {
    flow.verdict.reported_harm().is_some()
}

/// A later date that leads nowhere is also cleared as pacing, and may well be a due date.
fn is_waited_for(flow: &Judged) -> bool {
    let is_compared = flow.steps.iter().any(|it| it.kind == StepKind::Compared);
    let mut around = flow.end.self_and_ancestors().take(2);
    around.any(|it| Words::Sleeps.occur_in(it.name()))
        || (flow.evidence.names().has(Topic::Pacing) || is_compared) && !is_cut_to_day(flow)
}

/// Nothing is paced or timed by a reading that is at once cut down to its day.
fn is_cut_to_day(flow: &Judged) -> bool {
    let mut cuts = flow.uses().filter_map(Node::parent);
    cuts.any(|it| Words::DayCuts.include(last_segment(it.name())))
}
