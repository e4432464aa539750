//! From evidence to a verdict. Nothing here walks the program.
//!
//! Each lint's file lists the patterns by which a clock acts on data in that lint's way. The one
//! table in `table.rs` then sets a level for what a pattern found, or the reason for clearing it.

mod case;
mod event_time;
mod expiry;
mod features;
mod filter;
mod hints;
mod machinery;
mod rate;
mod run_times;
mod score;
mod stamp;
mod table;
mod timer;
mod untraced;

use serde::Serialize;

use crate::catalog::{Level, Lint, Reason};
use crate::facts::evidence::{End, Evidence};
use crate::facts::trace::Flow;
use crate::facts::{Facts, surroundings};
use case::Case;
pub use score::Score;
use score::Scorer;
use stamp::is_load_time;
#[cfg(test)]
pub use table::ROWS;

/// A flow with its verdict.
pub struct Judged<'a> {
    pub flow: Flow<'a>,
    pub verdict: Verdict,
}

impl<'a> std::ops::Deref for Judged<'a> {
    type Target = Flow<'a>;

    fn deref(&self) -> &Flow<'a> {
        &self.flow
    }
}

impl<'a> Judged<'a> {
    pub fn new(flow: Flow<'a>) -> Self {
        let verdict = judge(&flow.evidence);
        Self { flow, verdict }
    }

    /// Judges a flow of the clock, whose score may set its level.
    pub fn with_score(flow: Flow<'a>, facts: &Facts<'_, 'a>) -> Self {
        let verdict = as_case(&flow, facts, table::decide);
        Self { flow, verdict }
    }

    /// Whether the table makes it an error when no score has a say.
    pub fn is_error_unscored(&self) -> bool {
        judge(&self.evidence).level() == Some(Level::Error)
    }

    /// Its score, if the table asked for one.
    pub fn score(&self, facts: &Facts<'_, 'a>) -> Option<Score> {
        (self.verdict.is_scored).then(|| as_case(&self.flow, facts, |it| it.score()))?
    }

    /// Whether it is reported as a column that only records when its row was loaded.
    pub fn is_load_time(&self) -> bool {
        self.verdict
            .reported_harm()
            .is_some_and(|it| is_load_time(&self.evidence, it))
    }

    /// The lint that it is reported under, unless it is cleared.
    pub fn lint(&self) -> Option<Lint> {
        Some(self.verdict.level().and(self.verdict.harm)?.lint)
    }
}

#[derive(Clone, Copy)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The name of the row that set it.
    pub because: &'static str,
    /// What the clock would do to data here, if anything.
    pub harm: Option<Harm>,
    is_scored: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Report(Level),
    Clear(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Harm {
    pub lint: Lint,
    pub effect: Effect,
    /// Whether the way to the output is seen, and not inferred from names.
    pub is_seen: bool,
    /// The name of the pattern that found it.
    pub pattern: &'static str,
}

/// What the clock does to the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It is written into a record.
    Written,
    /// It names a file, partition or key.
    Names,
    /// It stands in for a record's missing time.
    StandsIn,
    /// It bounds what is read.
    Bounds,
    /// It decides which records are kept.
    Selects,
    /// It is the upper bound of what is kept, with no offset.
    Caps,
    /// It closes a group of records.
    Closes,
    /// It cuts a batch or a file.
    Flushes,
    Evicts,
    Refreshes,
    Limits,
    /// Real time is the divisor of a rate that is written out.
    Divides,
    /// The library's model says what happens.
    Modelled,
    /// The analysis lost sight of it.
    Unknown,
}

/// What a fault costs a replay, worst first: a job that succeeds empty is the hardest to notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Consequence {
    LosesRows,
    Regroups,
    Misdates,
    LoadTime,
    Other,
}

/// One way in which a clock acts on data.
struct Pattern {
    name: &'static str,
    /// Whether it shows the way to the output, or only suggests it.
    is_seen: bool,
    effect: fn(&Evidence) -> Option<Effect>,
}

const fn seen(name: &'static str, effect: fn(&Evidence) -> Option<Effect>) -> Pattern {
    let is_seen = true;
    Pattern {
        name,
        is_seen,
        effect,
    }
}

const fn guessed(name: &'static str, effect: fn(&Evidence) -> Option<Effect>) -> Pattern {
    let is_seen = false;
    Pattern {
        name,
        is_seen,
        effect,
    }
}

/// The more specific lints come first. A false event time is the fault, whatever it goes on to do.
const LINTS: [(Lint, &[Pattern]); 7] = [
    (Lint::EventTime, event_time::PATTERNS),
    (Lint::Rate, rate::PATTERNS),
    (Lint::Timer, timer::PATTERNS),
    (Lint::Expiry, expiry::PATTERNS),
    (Lint::Filter, filter::PATTERNS),
    (Lint::Stamp, stamp::PATTERNS),
    (Lint::Untraced, untraced::PATTERNS),
];

pub fn judge(evidence: &Evidence) -> Verdict {
    table::decide(&Case::new(evidence, harm(evidence), None))
}

/// Asks about a flow, whose surroundings are gathered only if the answer needs its score.
fn as_case<'a, T>(flow: &Flow<'a>, facts: &Facts<'_, 'a>, ask: fn(&Case) -> T) -> T {
    let scorer = Scorer {
        weights: &facts.program.catalog.weights,
        around: &|| surroundings::of(facts, flow),
    };
    ask(&Case::new(
        &flow.evidence,
        harm(&flow.evidence),
        Some(scorer),
    ))
}

/// The first pattern that is seen, or else the first that is guessed.
fn harm(evidence: &Evidence) -> Option<Harm> {
    if matches!(
        evidence.end,
        End::Harmless(_) | End::Overwritten | End::Unreachable
    ) {
        return None;
    }
    let patterns = LINTS
        .iter()
        .flat_map(|(lint, patterns)| patterns.iter().map(|it| (*lint, it)));
    let found = patterns.filter_map(|(lint, pattern)| {
        Some(Harm {
            lint,
            effect: (pattern.effect)(evidence)?,
            is_seen: pattern.is_seen,
            pattern: pattern.name,
        })
    });
    let modelled = match evidence.end {
        End::Fault(lint) => Some(Harm {
            lint,
            effect: Effect::Modelled,
            is_seen: true,
            pattern: "library",
        }),
        _ => None,
    };
    found.chain(modelled).min_by_key(|it| !it.is_seen)
}

impl Verdict {
    pub fn level(&self) -> Option<Level> {
        match self.outcome {
            Outcome::Report(level) => Some(level),
            Outcome::Clear(_) => None,
        }
    }

    /// The harm, unless it is cleared or only a loss of sight.
    pub fn reported_harm(&self) -> Option<Harm> {
        self.harm
            .filter(|it| self.level().is_some() && it.lint != Lint::Untraced)
    }

    pub fn is_cleared_as(&self, reason: Reason) -> bool {
        self.outcome == Outcome::Clear(reason)
    }
}

pub fn consequence(lint: Lint, is_load_time: bool) -> Consequence {
    match lint {
        _ if is_load_time => Consequence::LoadTime,
        Lint::Filter | Lint::Expiry | Lint::Rate | Lint::Cursor | Lint::LateData => {
            Consequence::LosesRows
        }
        Lint::Timer | Lint::OpenWindow => Consequence::Regroups,
        Lint::Stamp | Lint::EventTime | Lint::LostTime | Lint::Zone => Consequence::Misdates,
        Lint::Upsert | Lint::Watermark | Lint::Untraced | Lint::UnusedSuppression => {
            Consequence::Other
        }
    }
}
