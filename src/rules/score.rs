//! How much a clock use in a large project is like those that were judged to be real faults.
//!
//! Whether anyone replays a piece of code, and whether its time is meant, is seldom in sight. So each
//! feature of the use has a weight in `lints/weights.toml`, which `benches/train.py` learns from
//! judged findings, and the score is the logistic function of their sum.

use std::collections::BTreeMap;

use serde::Serialize;

use super::case::Case;
use super::features::features;
use crate::catalog::{Lint, Weights};
use crate::facts::surroundings::Surroundings;
use crate::limits;

/// From this score up, a use is an error although a link is unknown.
const LIKELY: u8 = 70;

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

    /// A small project serves one purpose, and a far end may be another value's. Too few uses of
    /// passing time have been judged to learn from, and scores did no better there than the table.
    fn has_score(&self) -> bool {
        let is_timed = self
            .harm
            .is_some_and(|it| matches!(it.lint, Lint::Timer | Lint::Rate))
            || self.is_on_clock();
        !self.is_in_small_project && self.hops <= limits::CERTAIN_HOPS && !is_timed
    }

    pub fn score(&self) -> Option<Score> {
        let Scorer { weights, around } = self.scorer.filter(|_| self.has_score())?;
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
