//! `host-time-zone`: a conversion in the host's zone, followed like a clock value to its ends.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{Fault, Order};
use crate::catalog::{Level, Lint, Model, Reason, Role, Topic};
use crate::facts::evidence::End;
use crate::facts::jobs::{Standing, is_script_guard};
use crate::facts::time::Time;
use crate::facts::{Facts, trace};
use crate::ir::{FunctionRole, Kind, Node, last_segment};
use crate::rules::Judged;

static DATE: LazyLock<Model> = LazyLock::new(|| {
    toml::from_str("role = 'calendar'\nlint = 'host-time-zone'").expect("the model is valid")
});

/// A call whose result depends on the host's zone.
pub struct ZoneUse<'a> {
    call: Node<'a>,
    /// Where a zone should have been given.
    cause: Node<'a>,
    model: &'a Model,
    is_on_setting: bool,
    is_round_trip: bool,
}

impl<'a> Order<'_, 'a> {
    pub fn zone_use(&self, call: Node<'a>, model: &'a Model) -> Option<ZoneUse<'a>> {
        let cause = match model.role {
            Role::Zone => call,
            Role::Offset if model.group.is_empty() => call,
            _ => {
                let makers = self.upstream(call.child(0)?).calls;
                // The code may also ask a variable for its zone before it converts it.
                let earlier = call.child(0)?.occurrences().filter(|it| *it < call);
                let asked = Vec::from_iter(
                    earlier
                        .filter_map(Node::parent)
                        .filter(|it| it.kind() == Kind::Field),
                );
                let is_zoned = [&makers, &asked]
                    .iter()
                    .any(|it| self.first(it, Role::Zoned, model).is_some());
                self.first(&makers, Role::Zoneless, model)
                    .filter(|_| !is_zoned)?
            }
        };
        // The present in the host's zone is the clock lints' business.
        let converted = match model.role {
            Role::Offset => (call
                .parent()
                .filter(|it| matches!(it.kind(), Kind::Operator(_))))
            .and_then(|sum| sum.children().find(|it| *it != call)),
            _ => Some(user_of(call)),
        };
        let is_present = self.has_clock(&self.backward_slice(converted));
        let is_setting = |it: &Node<'a>| self.program.role(*it) == Some(Role::Setting);
        let is_on_setting =
            model.role == Role::Conversion && self.field_slice([cause]).iter().any(is_setting);
        if is_present || is_sample(cause, call) || self.is_pinned(cause) {
            return None;
        }
        // A value that other files handle is only wrong where one of them converts it. A shared
        // format is wrong where it is made.
        let is_near = cause.file.id == call.file.id || runs_at_start(cause) || is_on_setting;
        Some(ZoneUse {
            call,
            cause: if is_near { cause } else { call },
            model,
            is_on_setting,
            is_round_trip: model.role == Role::Conversion
                && (self.is_round_trip(call) || self.is_printed_here(cause)),
        })
    }

    /// `new Timestamp(format.parse(text).getTime())` is printed and stored in the zone that it was
    /// parsed in. An engine such as Spark takes its instant instead.
    fn is_round_trip(&self, conversion: Node<'a>) -> bool {
        let has_engine = || {
            let is_engine = |it: &Model| matches!(it.role, Role::Batch | Role::Stream);
            (self.program.files.iter()).any(|it| !self.candidates(it, is_engine).is_empty())
        };
        conversion.parent().is_some_and(|it| {
            it.arguments().any(|it| it == conversion) && self.plays(it, Role::Zoneless)
        }) && !*self.has_engine.get_or_init(has_engine)
    }

    /// Whether the text of a value without a zone may have been printed in the host's zone, which the
    /// value's model says by its level: `Timestamp.valueOf(time.toString)`.
    fn is_printed_here(&self, zoneless: Node<'a>) -> bool {
        let models = self.models(zoneless);
        (models.iter()).any(|it| it.role == Role::Zoneless && it.level == Some(Level::Note))
    }

    /// Whether each job that runs the place has set its process's zone by then.
    fn is_pinned(&self, place: Node<'a>) -> bool {
        let pins = self.zone_pins.get_or_init(|| {
            let is_pin = |it: &Model| it.role == Role::Zoned && it.group.is_empty();
            let calls = (self.program.files.iter()).flat_map(|it| self.candidates(it, is_pin));
            Vec::from_iter(calls.map(|it| it.0))
        });
        let is_earlier = |pin: &Node<'a>| {
            pin.file.id == place.file.id
                && runs_at_start(*pin)
                && pin.span().end <= place.span().start
        };
        if pins.iter().any(is_earlier) {
            return true;
        }
        let elsewhere = Vec::from_iter(pins.iter().filter(|it| it.file.id != place.file.id));
        if elsewhere.is_empty() || runs_at_start(place) {
            return false;
        }
        let jobs = |it: Node<'a>| self.facts.jobs.reaching(it);
        let own = &jobs(place).jobs;
        !own.is_empty()
            && (own.iter()).all(|job| elsewhere.iter().any(|it| jobs(**it).jobs.contains(job)))
    }
}

/// A static field, or code outside any function.
fn runs_at_start(node: Node) -> bool {
    (node.function()).is_some_and(|it| it.role == FunctionRole::TopLevel)
}

/// A constant with which a module tries its own function when it is run by hand.
fn is_sample(cause: Node, conversion: Node) -> bool {
    cause.root() != conversion.root()
        && cause.arguments().all(|it| it.kind() == Kind::Number)
        && cause.ancestors().any(is_script_guard)
}

/// The uses whose result is followed to the data, as a date from the clock would be.
pub fn reaching_data<'a>(
    facts: &Facts<'_, 'a>,
    uses: &[ZoneUse<'a>],
    clocks: &[Judged<'a>],
) -> Vec<Fault<'a>> {
    let clocked: FxHashSet<_> = clocks.iter().map(|it| (it.end, it.name)).collect();
    let fault = |zone: &ZoneUse<'a>| {
        let is_offset = zone.model.role == Role::Offset;
        let mut flows = Vec::new();
        trace::trace(facts, &[(zone.call, &*DATE)], &mut |flow| {
            let is_own = is_offset || !clocked.contains(&(flow.end, flow.name));
            flows.extend(is_own.then(|| Judged::new(flow)));
            None
        });
        // Only a bare offset is still a time when it is taken from one.
        let end = data_end(facts, &flows, is_offset || !zone.call.is_call())?;
        let message = "the host's time zone decides a date or time in the data";
        let mut fault = Fault::new(Lint::Zone, zone.cause, zone.model, message);
        fault.is_on_setting = zone.is_on_setting;
        if zone.is_round_trip || is_unused_helper(facts, &flows) {
            fault.ceiling = Some(Level::Note);
        }
        let fault = fault.with(zone.call, "the host's zone is applied here");
        Some(fault.with(end, "and reaches the data"))
    };
    uses.iter().filter_map(fault).collect()
}

/// Whether a large project's functions only return the result, and nothing calls them.
fn is_unused_helper<'a>(facts: &Facts<'_, 'a>, flows: &[Judged<'a>]) -> bool {
    let is_returned = |flow: &Judged<'a>| {
        let returns = (flow.end.self_and_ancestors()).any(|it| it.kind() == Kind::Return);
        !flow.evidence.is_in_record
            && (returns || flow.evidence.end == End::Lost)
            && is_uncalled(facts, flow.end)
    };
    let mut weighty = (flows.iter()).filter(|it| !matches!(it.evidence.end, End::Harmless(_)));
    !facts.jobs.is_small() && weighty.all(is_returned)
}

/// A framework may hand records to the method of a type that implements one of its own. It has none
/// to hand to a getter.
fn is_uncalled<'a>(facts: &Facts<'_, 'a>, inside: Node<'a>) -> bool {
    let Some(function) = inside.function().filter(|_| !runs_at_start(inside)) else {
        return false;
    };
    let is_getter = function.has_receiver && inside.root().parameters().count() == 1;
    let may_be_callback = || {
        function.implements.is_some() || facts.jobs.reaching(inside).standing == Standing::Pipeline
    };
    facts.program.callers(inside.root()).is_empty() && (is_getter || !may_be_callback())
}

/// The nearest end that is data. What a function returns to no known caller counts, unless
/// another end shows the value to be for something else.
fn data_end<'a>(facts: &Facts<'_, 'a>, flows: &[Judged<'a>], is_offset: bool) -> Option<Node<'a>> {
    let times = flows
        .iter()
        .filter(|it| is_offset || it.evidence.time.is_instant());
    let is_notice = |end: Node<'a>| {
        end.is_call()
            && facts
                .program
                .topics(last_segment(end.name()))
                .has(Topic::Notice)
    };
    let harms = times
        .clone()
        .filter(|it| !is_notice(it.end))
        // What only a request's answer shows is no job's data, even if a job shares the helper.
        .filter(|it| it.verdict.reported_harm().is_some() && it.evidence.job != Standing::Service);
    let is_explained = flows.iter().any(|it| {
        it.verdict.level().is_none() && !it.verdict.is_cleared_as(Reason::Unused) && !is_shifted(it)
    });
    let returned = times.filter(|it| {
        let is_lost = it.lint() == Some(Lint::Untraced) || is_offset && is_shifted(it);
        is_lost && !is_explained && facts.program.callers(it.end.root()).is_empty()
    });
    let hops = |it: &&Judged| it.evidence.hops;
    Some(harms.min_by_key(hops).or(returned.min_by_key(hops))?.end)
}

/// A time plus an offset looks like a deadline, which matches no pattern when it is lost.
fn is_shifted(flow: &Judged) -> bool {
    let evidence = &flow.evidence;
    evidence.end == End::Lost
        && evidence.time == Time::Deadline
        && !evidence.names().has(Topic::Pacing)
}

/// The call that a bare zone is handed to, or else the node itself.
fn user_of(node: Node<'_>) -> Node<'_> {
    let is_bare = node.children().len() == 0;
    (node.parent().filter(|it| is_bare && it.is_call())).unwrap_or(node)
}
