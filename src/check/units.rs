//! Chooses, among all ends of all clock values, what is reported and what is cleared.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::{Level, Lint, Reason, Role, Topic};
use crate::facts::trace::StepKind;
use crate::ir::{Kind, Node};
use crate::limits;
use crate::rules::{Effect, Judged, Outcome};

/// What becomes one finding.
pub struct Unit<'f, 'a> {
    pub lint: Lint,
    pub main: &'f Judged<'a>,
    /// Reads that belong with it, such as the stored start of a span.
    pub others: Vec<&'f Judged<'a>>,
    /// The other calls of the function that holds the entry, where its result does harm too.
    pub calls: Vec<Node<'a>>,
    /// The entries of all the flows that have its end.
    pub companions: Vec<Node<'a>>,
    /// The names that the value has at each end of its entry.
    pub names: BTreeSet<&'a str>,
}

impl<'f, 'a> Unit<'f, 'a> {
    pub fn flows(&self) -> impl Iterator<Item = &'f Judged<'a>> {
        std::iter::once(self.main).chain(self.others.iter().copied())
    }
}

/// Why each clock use that no unit shows is cleared, with the row that says so.
pub type Cleared<'a> = BTreeMap<Node<'a>, (Reason, &'static str)>;

pub fn sort_out<'f, 'a>(flows: &'f [Judged<'a>]) -> (Vec<Unit<'f, 'a>>, Cleared<'a>) {
    let mut by_entry: BTreeMap<Node, Vec<&Judged>> = BTreeMap::new();
    let mut by_end: FxHashMap<Node, FxHashSet<Node>> = FxHashMap::default();
    for flow in flows {
        by_entry.entry(flow.entry).or_default().push(flow);
        by_end.entry(flow.end).or_default().insert(flow.entry);
    }
    let mut units = merge(
        by_entry
            .values()
            .flat_map(|it| worth_reporting(it))
            .collect(),
    );
    for unit in &mut units {
        unit.companions.extend(&by_end[&unit.main.end]);
        unit.names
            .extend(by_entry[&unit.main.entry].iter().filter_map(|it| it.name));
        unit.others.extend(other_reads(unit, &by_entry));
        let is_alike = |it: &&&Judged| {
            it.lint() == Some(unit.lint) && it.verdict.outcome == unit.main.verdict.outcome
        };
        let harms = by_entry[&unit.main.entry].iter().filter(is_alike);
        unit.calls.extend(harms.filter_map(|it| receiving_call(it)));
    }
    let shown: FxHashSet<Node> = (units.iter().flat_map(Unit::flows))
        .flat_map(|flow| flow.steps.iter().map(|step| step.node))
        .collect();
    let mut cleared = Cleared::new();
    for flow in flows {
        let Outcome::Clear(reason) = flow.verdict.outcome else {
            continue;
        };
        let why = (reason, flow.verdict.because);
        for node in flow.uses().filter(|it| !shown.contains(it)) {
            let known = cleared.entry(node).or_insert(why);
            *known = why.min(*known);
        }
    }
    (units, cleared)
}

/// A helper may return any of several reads. Those that do the same harm are part of the finding.
fn other_reads<'f, 'a>(
    unit: &Unit<'f, 'a>,
    by_entry: &BTreeMap<Node<'a>, Vec<&'f Judged<'a>>>,
) -> Vec<&'f Judged<'a>> {
    let mut reads: FxHashSet<Node> = unit.flows().map(|it| it.steps[0].node).collect();
    let mut found = Vec::new();
    for shown in unit.flows() {
        let is_alike = |it: &&Judged| it.end == shown.end && it.verdict.reported_harm().is_some();
        let alike = by_entry[&shown.entry].iter().copied().filter(is_alike);
        found.extend(alike.filter(|it| reads.insert(it.steps[0].node)));
    }
    found
}

/// The call at which the value comes out of its entry's function, if that is how it leaves.
fn receiving_call<'a>(flow: &Judged<'a>) -> Option<Node<'a>> {
    let mut after_entry = flow.steps.iter().skip_while(|it| it.node != flow.entry);
    let step = after_entry.find(|it| it.node.root() != flow.entry.root())?;
    (step.kind == StepKind::Returned).then_some(step.node)
}

/// One harmful end outweighs any number of harmless ones. The most severe speaks for the entry,
/// with one of the other kind if that is as severe and as near.
fn worth_reporting<'f, 'a>(flows: &[&'f Judged<'a>]) -> Vec<&'f Judged<'a>> {
    let mut harms = Vec::from_iter(
        flows
            .iter()
            .copied()
            .filter(|it| it.verdict.reported_harm().is_some()),
    );
    harms.sort_by_key(|it| rank(it));
    let Some(&best) = harms.first() else {
        return Vec::from_iter(untraced(flows));
    };
    let other = harms.into_iter().find(|it| {
        writes(it) != writes(best)
            && it.verdict.harm.is_some_and(|it| it.is_seen)
            && it.verdict.level() < Some(Level::Note)
            && it.evidence.hops <= best.evidence.hops
            && !is_stored(it)
    });
    [best].into_iter().chain(other).collect()
}

/// How many hops from the entry another end can lie, and still be reported in place of this one.
/// No row makes an error of an end beyond [`limits::CERTAIN_HOPS`], so a warning outranks it by distance.
pub fn farthest_rival(flow: &Judged) -> Option<u8> {
    let is_shown =
        flow.verdict.reported_harm().is_some() && flow.verdict.level() < Some(Level::Note);
    (is_shown && !is_side_effect(flow)).then(|| distance(flow).max(limits::CERTAIN_HOPS))
}

/// A harm that is only guessed counts as two hops further away.
fn distance(flow: &Judged) -> u8 {
    flow.evidence.hops + 2 * u8::from(is_guessed(flow))
}

fn is_guessed(flow: &Judged) -> bool {
    flow.verdict.harm.is_none_or(|it| !it.is_seen)
}

/// `cached_at` in a serialisable entry is there to expire it, whatever else happens to it.
fn is_side_effect(flow: &Judged) -> bool {
    flow.lint() == Some(Lint::Stamp) && flow.evidence.labels.has(Topic::Expiry)
}

fn rank(flow: &Judged) -> impl Ord + use<> {
    (
        flow.verdict.level(),
        is_side_effect(flow),
        distance(flow),
        is_guessed(flow),
        has_effect(flow, Effect::Caps) || has_effect(flow, Effect::Flushes),
        !has_effect(flow, Effect::StandsIn),
        flow.column.is_none(),
        flow.end.span(),
        flow.steps.len(),
    )
}

fn has_effect(flow: &Judged, effect: Effect) -> bool {
    flow.verdict.harm.is_some_and(|it| it.effect == effect)
}

/// Whether it is about a time that is written, rather than one that decides.
fn writes(flow: &Judged) -> bool {
    matches!(flow.lint(), Some(Lint::Stamp | Lint::EventTime))
}

fn is_stored(flow: &Judged) -> bool {
    flow.steps.iter().any(|step| step.kind == StepKind::Loaded)
}

/// A loss of sight is worth a word unless a nearer end has shown what the value is for.
fn untraced<'f, 'a>(flows: &[&'f Judged<'a>]) -> Option<&'f Judged<'a>> {
    let lost = flows.iter().filter(|it| it.lint() == Some(Lint::Untraced));
    let nearest = lost.min_by_key(|it| (it.evidence.hops, it.verdict.level()))?;
    let explains = |it: &&Judged| {
        it.evidence.hops < nearest.evidence.hops && !it.verdict.is_cleared_as(Reason::Unused)
    };
    (!flows.iter().any(explains)).then_some(nearest)
}

/// Reads that meet in one decision, or in one function's record, are one fault.
fn merge<'f, 'a>(mut reported: Vec<&'f Judged<'a>>) -> Vec<Unit<'f, 'a>> {
    // The read that is nearest to the effect leads.
    reported.sort_by_key(|flow| {
        (
            flow.verdict.level(),
            is_stored(flow),
            has_effect(flow, Effect::Caps),
            flow.evidence.hops,
            flow.steps.len(),
            flow.model.role != Role::Elapsed,
            flow.entry
                .parent()
                .is_some_and(|it| it.kind() == Kind::Assign),
            std::cmp::Reverse(flow.entry),
        )
    });
    let mut units: Vec<Unit> = Vec::new();
    let mut by_end: FxHashMap<Node, Vec<usize>> = FxHashMap::default();
    for flow in reported {
        let lint = flow.lint().unwrap_or(Lint::Untraced);
        let belongs = |unit: &Unit| {
            let is_together = unit.main.entry.root() == flow.entry.root();
            if writes(flow) || writes(unit.main) {
                return is_together && unit.lint == lint && unit.main.name == flow.name;
            }
            // A read that only a service makes is no part of a pipeline's fault.
            // Nor is one that only a field's type links to an error.
            let is_apart = flow.verdict.level() != unit.main.verdict.level()
                && (flow.verdict.level() == Some(Level::Note)
                    || flow.evidence.is_linked_by_type
                        && flow.evidence.is_dated
                        && flow.evidence.query.is_some());
            is_together
                || !is_apart && (is_stored(flow) || flow.evidence.hops > unit.main.evidence.hops)
        };
        let peers = by_end.entry(flow.end).or_default();
        match peers.iter().find(|&&index| belongs(&units[index])) {
            Some(&index) => units[index].others.push(flow),
            None => {
                peers.push(units.len());
                let (main, (others, calls, companions, names)) = (flow, Default::default());
                units.push(Unit {
                    lint,
                    main,
                    others,
                    calls,
                    companions,
                    names,
                });
            }
        }
    }
    units
}
