//! The settings of configuration files that `lints/keys` reports, as findings.

use rustc_hash::FxHashSet;

use super::places::Places;
use super::{Finding, fingerprint};
use crate::catalog::Level;
use crate::catalog::systems::{KeyRule, Match, SYSTEMS};
use crate::facts::evidence::Evidence;
use crate::facts::jobs::Standing;
use crate::facts::{Facts, queries};
use crate::ir::keys::{Entry, Form, Keys};
use crate::ir::{File, Span};
use crate::rules;

/// Where two rules report one place, the earlier one counts.
pub fn findings(facts: &Facts, places: &Places) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut seen = FxHashSet::default();
    let files = facts.program.files.iter();
    for file in files.filter(|it| !it.keys.entries().is_empty()) {
        for rule in SYSTEMS.iter().flat_map(|it| &it.rules) {
            let matches = rule.matches(&file.keys);
            let found = (matches.iter()).filter_map(|it| finding(rule, it, file, facts, places));
            findings.extend(found.filter(|it| seen.insert((file.id, it.place.span))));
        }
    }
    findings
}

fn finding<'a>(
    rule: &'a KeyRule,
    found: &Match,
    file: &'a File,
    facts: &Facts<'_, 'a>,
    places: &Places,
) -> Option<Finding> {
    let root = file.node(file.functions.first()?.root);
    let mut evidence = Evidence::of_fault(facts, root, rule.lint);
    evidence.ceiling = evidence.ceiling.max(rule.level.unwrap_or(evidence.ceiling));
    let mut is_load_time = rule.load_time;
    if !rule.fills.is_empty() {
        let model = name_around(&file.keys, found.entry).unwrap_or_default();
        let level = queries::level_of_columns(facts, file, model, &rule.fills);
        evidence.ceiling = evidence.ceiling.max(level);
        is_load_time = level != Level::Error;
    }
    // A setting is known to be a pipeline's, also in a script that only deploys it.
    evidence.job = Standing::Pipeline;
    let verdict = rules::judge(&evidence);

    let entry = found.entry;
    let written = places.0[file.id.index()].text.get(entry.span.range())?;
    let line = found.line.and_then(|line| {
        let start = entry.span.start + written.find(line)? as u32;
        let end = start + line.len() as u32;
        Some(Span { start, end })
    });
    let span = line.unwrap_or(span_of(entry));
    let place = places.at(file.id, span, "it is set here".into());
    let related = (found.related.iter().copied()).chain(line.map(|_| entry));
    let related = related.filter(|it| span_of(it) != span);
    let related = related.map(|it| places.at(file.id, span_of(it), "together with this".into()));
    // A position in a list changes whenever something is put before it.
    let keys = entry.path.split('.');
    let keys = keys.filter(|it| !it.bytes().all(|it| it.is_ascii_digit()));
    let parts = [rule.lint.name(), file.path.as_str()].into_iter();
    Some(Finding {
        lint: rule.lint,
        level: verdict.level()?,
        because: verdict.because,
        score: None,
        pattern: "setting",
        consequence: rules::consequence(rule.lint, is_load_time),
        jobs: super::jobs::names(facts, root),
        column: None,
        aliases: fingerprint::Aliases::default(),
        message: rule.message.clone(),
        help: rule.help.clone(),
        fingerprint: fingerprint::digest(&Vec::from_iter(parts.chain(keys))),
        trace: [place.clone()].into_iter().chain(related).collect(),
        place,
        also: Vec::new(),
        folded: 0,
    })
}

/// The `name` in the nearest table around an entry that has one.
fn name_around<'k>(keys: &'k Keys, entry: &Entry) -> Option<&'k str> {
    let mut tables = entry.path.rmatch_indices('.').map(|it| &entry.path[..it.0]);
    Some(&tables.find_map(|it| keys.below(it, "name").next())?.value)
}

/// The key with its value, unless that stands elsewhere, as the target of an alias does.
fn span_of(entry: &Entry) -> Span {
    match entry.form != Form::Table && entry.span.start >= entry.key.start {
        true => entry.key.to(entry.span),
        false => entry.key,
    }
}
