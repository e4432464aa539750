//! The faults that `order` finds, as findings.

use super::places::Places;
use super::{Finding, fingerprint, lengths};
use crate::catalog::Lint;
use crate::facts::Facts;
use crate::facts::evidence::Evidence;
use crate::facts::jobs::Standing;
use crate::order::Fault;
use crate::rules;

pub fn finding<'a>(fault: Fault<'a>, facts: &Facts<'_, 'a>, places: &Places) -> Option<Finding> {
    let mut evidence = Evidence::of_fault(facts, fault.node, fault.lint);
    evidence.ceiling = fault.ceiling.unwrap_or(evidence.ceiling);
    if fault.is_on_setting && evidence.job == Standing::Tool {
        evidence.job = Standing::Unknown;
    }
    let verdict = rules::judge(&evidence);
    let length = (fault.length).and_then(|it| lengths::spelled(it, facts));
    let (label, general) = advice(fault.lint);
    let place = places.of(fault.node, label.into());
    let mut trace = vec![place.clone()];
    for (node, label) in fault.related {
        let related = places.of(node, label.into());
        if !(trace.iter()).any(|it| (it.file, it.span) == (related.file, related.span)) {
            trace.push(related);
        }
    }
    Some(Finding {
        lint: fault.lint,
        level: verdict.level()?,
        because: verdict.because,
        score: None,
        pattern: "library",
        consequence: rules::consequence(fault.lint, false),
        jobs: super::jobs::names(facts, fault.node),
        column: None,
        aliases: fingerprint::Aliases::default(),
        message: (fault.message).replace("{length}", length.as_deref().unwrap_or("a fixed span")),
        help: (fault.help).map_or(general.into(), |specific| format!("{general}; {specific}")),
        fingerprint: fingerprint::of_node(fault.lint, fault.node, ""),
        place,
        trace,
        also: Vec::new(),
        folded: 0,
    })
}

/// The label of a finding's place, and the repair in any library.
pub fn advice(lint: Lint) -> (&'static str, &'static str) {
    match lint {
        Lint::Watermark => (
            "nothing evicts this state",
            "let event time bound the state",
        ),
        Lint::LateData => (
            "this window takes no late records",
            "allow lateness, send late records to a side output, or drop them on purpose and say \
             why with `asof: allow(dropped-late-data)`",
        ),
        Lint::LostTime => (
            "no timestamp is given here",
            "pass the record's timestamp on",
        ),
        Lint::Zone => ("no zone is given here", "name the zone that the data is in"),
        Lint::Upsert => (
            "this overwrites whatever is stored",
            "overwrite only if the incoming record is at least as new as the stored one, so that \
             corrections still land",
        ),
        Lint::Cursor => (
            "late records fail this test",
            "resume from a load time less an overlap for slow commits, and write by key so that \
             no row is added twice",
        ),
        Lint::OpenWindow => (
            "this keeps everything from the start on",
            "give the period its end too, `start <= time < end`, counted from the same date",
        ),
        Lint::Filter => (
            "this decides the period",
            "a period needs a start and a later end, `start <= time < end`",
        ),
        _ => ("this depends on the clock", "use the record's own time"),
    }
}
