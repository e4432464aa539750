//! How much a clock use in a large project is like those that were judged to be real faults.
//!
//! Whether anyone replays a piece of code, and whether its time is meant, is seldom in sight. So each
//! feature of the use has a weight in `lints/weights.toml`, which `benches/train.py` learns from
//! judged findings, and the score is the logistic function of their sum.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use serde::Serialize;

use super::case::Case;
use crate::catalog::{Weights, snake_case};
use crate::facts::lengths::DAY;
use crate::facts::surroundings::Surroundings;
use crate::limits;

/// From this score up, a use is an error although a link is unknown.
const LIKELY: u8 = 65;

/// Below this score, a use is a warning although every link is seen.
const UNLIKELY: u8 = 40;

#[derive(Serialize)]
pub struct Score {
    /// About how many of a hundred such uses are real faults.
    pub percent: u8,
    /// Every feature of the use, with its weight in hundredths of the log-odds.
    pub features: BTreeMap<String, i32>,
}

/// What a score takes besides the evidence.
#[derive(Clone, Copy)]
pub struct Scorer<'s> {
    pub weights: &'s Weights,
    pub around: &'s dyn Fn() -> Surroundings<'s>,
}

impl Case<'_> {
    pub fn is_likely(&self) -> bool {
        self.percent()
            .is_some_and(|it| it >= LIKELY.max(self.error_score))
    }

    /// Someone replays a job that they chose, which is most of what a low score doubts.
    pub fn is_unlikely(&self) -> bool {
        let least = if self.is_chosen { 0 } else { UNLIKELY };
        self.percent()
            .is_some_and(|it| it < least.max(self.error_score))
    }

    fn percent(&self) -> Option<u8> {
        *self.percent.get_or_init(|| Some(self.score()?.percent))
    }

    /// A small project serves one purpose, and a far end may be another value's, so neither has a score.
    pub fn score(&self) -> Option<Score> {
        let is_scored = !self.is_in_small_project && self.hops <= limits::CERTAIN_HOPS;
        let Scorer { weights, around } = self.scorer.filter(|_| is_scored)?;
        let weighed = features(self, &around()).into_iter().map(|feature| {
            let weight = weights.get(&feature).copied().unwrap_or_default();
            (feature, weight)
        });
        let features = BTreeMap::from_iter(weighed);
        let log_odds = f64::from(features.values().sum::<i32>()) / 100.0;
        let percent = (100.0 / (1.0 + (-log_odds).exp())) as u8;
        Some(Score { percent, features })
    }
}

fn features(it: &Case, around: &Surroundings) -> BTreeSet<String> {
    let flags = [
        ("base", true),
        ("day", it.is_day),
        ("sql", it.query.is_some()),
        ("sql-file", it.query(|it| it.is_in_file)),
        ("changes-rows", it.query(|it| it.changes_rows)),
        ("only-answers", it.query(|it| it.only_answers)),
        ("only-counts", it.query(|it| it.only_counts)),
        ("column-not-taken", it.query(|it| it.is_left_behind)),
        ("output-unknown", !it.is_output_seen()),
        ("input-unknown", it.is_input_unknown()),
        ("column-unknown", it.may_be_load_time()),
        ("for-people", it.may_be_for_people()),
        ("near-records", it.is_near_records),
        ("via-unknown-call", it.via_unknown_call),
        ("via-field", it.is_loaded),
        ("linked-by-type", it.is_linked_by_type),
        ("in-record", it.is_in_record),
        ("in-run-type", it.is_in_run_type),
        ("in-state", it.is_in_state_object),
        ("fills-column", it.column.is_some()),
        ("plain", it.is_plain),
        ("fallback", it.is_fallback),
        ("optional", around.is_optional),
        ("steers-task", it.steers_task),
        ("moves-file", it.moves_file),
        ("tests-calendar", it.tests_calendar),
        ("loop-condition", it.guarded.is_loop),
        ("drops", it.guarded.drops()),
    ];
    let flags = flags.into_iter().filter(|it| it.1);
    let mut all = BTreeSet::from_iter(flags.map(|it| it.0.to_owned()));
    let mut add = |kind: &str, value: &dyn Debug| {
        let value = snake_case(&format!("{value:?}")).replace('_', "-");
        all.insert(format!("{kind}:{value}"));
    };
    if let Some(harm) = it.harm {
        add("lint", &harm.lint.name());
        add("effect", &harm.effect);
        let unit = if it.is_day { "day" } else { "moment" };
        let place = if it.query.is_some() { "sql" } else { "code" };
        add("use", &(harm.effect, it.time, unit, place));
    }
    add("end", &it.end);
    add("time", &it.time);
    add("job", &it.job);
    add("input", &it.input);
    add("kept", &it.kept);
    add("readers", &it.readers);
    add(
        "hops",
        &["none", "one", "two", "more"][usize::from(it.hops.min(3))],
    );
    it.decision.inspect(|it| add("decision", it));
    it.seconds
        .inspect(|it| add("length", &if it.abs() < DAY { "hours" } else { "days" }));
    add("language", &around.language);
    around
        .place_topics
        .iter()
        .for_each(|it| add("place-topic", it));
    around.topics.iter().for_each(|it| add("topic", it));
    around.column_topics.iter().for_each(|it| add("column", it));
    all.extend(around.of_place.iter().map(|it| format!("place:{it}")));
    all.extend(around.of_code.iter().map(|it| format!("code:{it}")));
    all
}
