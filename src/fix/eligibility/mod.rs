//! Sorts `check`'s findings into those whose reading may be frozen and those whose may not. This
//! looks only at what the value is for; a backend decides whether an as-of can get there.

mod bounds;
mod columns;
mod cursors;
mod distinct;
mod grain;
mod keys;
mod sharing;
mod statements;
mod templates;
mod uses;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;
use super::loops::Frequency;
use super::refusal::Refusal;
use crate::catalog::{Lint, Reason, Role, Words};
use crate::check::Finding;
use crate::check::places::Places;
use crate::check::units::{self, Unit};
use crate::facts::time::Time;
use crate::facts::trace::StepKind;
use crate::ir::{Kind, Language, Node};
use crate::resolve::Program;
use crate::rules::Judged;
use columns::Columns;
use sharing::Purpose;
use sharing::Split;
pub use statements::{SqlRead, is_sql};

/// A read, then the calls of the helpers that return it, up to the place of a finding.
pub type Chain<'a> = Vec<Node<'a>>;

/// A finding whose reading may be frozen.
#[derive(Default)]
pub struct Candidate<'a> {
    pub chains: Vec<Chain<'a>>,
    /// The reads in Rust's strings, which have no chain.
    pub sql_reads: Vec<SqlRead<'a>>,
    /// What the value would make that must differ, should it be read more than once in a run.
    role_if_repeated: Option<String>,
    /// The place where the present itself limits the records, which an earlier reading would change.
    upper_bound: Option<String>,
    /// Whether it is written finer than a day. In a polling loop, that tells one round from the next.
    pub stamps_moment: bool,
    /// Whether the database names a column after the read.
    pub names_column: bool,
    pub splits: Vec<Split<'a>>,
    /// The finding's own.
    pub help: String,
}

impl<'a> Candidate<'a> {
    /// Refuses what a shared or earlier reading would change. A backend asks this last, so
    /// that `--unsafe-fixes` is advised only where it would help.
    pub fn ensure_may_share_reading(
        &self,
        frequency: Frequency,
        may_repeat: impl FnOnce() -> bool,
        unsafe_fixes: bool,
    ) -> Result<(), Refusal> {
        // A polling loop reads the clock when it did before, unless that was the database's.
        let is_earlier = frequency != Frequency::EachRound || !self.sql_reads.is_empty();
        match (&self.role_if_repeated, &self.upper_bound) {
            (Some(role), _) if may_repeat() => Err(Refusal::MustDiffer(role.clone())),
            (_, Some(place)) if is_earlier && !unsafe_fixes => {
                Err(Refusal::UpperBound(place.clone()))
            }
            _ if self.names_column => Err(Refusal::UnnamedColumn),
            _ => Ok(()),
        }
    }

    fn translate<'w>(
        self,
        translate: impl Fn(Node<'a>) -> Result<Node<'w>, Refusal>,
    ) -> Result<Candidate<'w>, Refusal> {
        let all = |nodes: Vec<Node<'a>>| Result::from_iter(nodes.into_iter().map(&translate));
        let split = |it: Split<'a>| {
            let (declaration, real_uses) = (translate(it.declaration)?, all(it.real_uses)?);
            Ok(Split {
                declaration,
                real_uses,
            })
        };
        let sql_read = |SqlRead { string, span, all }| {
            translate(string).map(|string| SqlRead { string, span, all })
        };
        Ok(Candidate {
            sql_reads: Result::from_iter(self.sql_reads.into_iter().map(sql_read))?,
            chains: Result::from_iter(self.chains.into_iter().map(all))?,
            splits: Result::<_, Refusal>::from_iter(self.splits.into_iter().map(split))?,
            role_if_repeated: self.role_if_repeated,
            upper_bound: self.upper_bound,
            stamps_moment: self.stamps_moment,
            names_column: self.names_column,
            help: self.help,
        })
    }
}

#[derive(Default)]
pub struct Eligibility<'a> {
    /// One for each finding.
    pub candidates: Vec<Result<Candidate<'a>, Refusal>>,
    /// Uses that must keep the real clock, although they may share a helper with a candidate.
    pub protected: Vec<Chain<'a>>,
    /// The reads that the job's user cannot override, and the variables and fields that they reach
    /// and that are named like an as-of. None of these can serve as one. Only Rust has any.
    pub live: FxHashSet<Node<'a>>,
}

impl<'a> Eligibility<'a> {
    /// The same in a backend's own copy of the program, which also has the tests.
    pub fn translate<'w>(
        self,
        translate: impl Fn(Node<'a>) -> Result<Node<'w>, Refusal>,
    ) -> Eligibility<'w> {
        let chain = |nodes: Chain<'a>| Result::from_iter(nodes.into_iter().map(&translate));
        let candidates = self.candidates.into_iter();
        Eligibility {
            candidates: candidates.map(|it| it?.translate(&translate)).collect(),
            protected: self.protected.into_iter().flat_map(chain).collect(),
            live: self.live.into_iter().flat_map(&translate).collect(),
        }
    }

    pub fn candidate(&self, finding: usize) -> Result<&Candidate<'a>, Refusal> {
        self.candidates[finding].as_ref().map_err(Clone::clone)
    }

    /// Refuses a repair that would freeze a protected use.
    pub fn ensure_none_frozen(
        &self,
        is_frozen: impl Fn(&Chain<'a>) -> bool,
        place: impl FnOnce(Node<'a>) -> String,
    ) -> Result<(), Refusal> {
        let Some(&entry) =
            (self.protected.iter().find(|it| is_frozen(it))).and_then(|it| it.last())
        else {
            return Ok(());
        };
        let (purpose, place) = ("has a use that must keep the real clock", place(entry));
        Err(Refusal::SharedReading { purpose, place })
    }

    /// Whether `check` found a reading to come through this call.
    pub fn leads_to_finding(&self, call: Node<'a>) -> bool {
        let mut chains = self.candidates.iter().flatten().flat_map(|it| &it.chains);
        chains.any(|it| it.contains(&call))
    }
}

struct Assessor<'s, 'a> {
    analysis: Analysis<'s, 'a>,
    program: &'s Program<'a>,
    columns: OnceCell<Columns<'a>>,
    by_entry: BTreeMap<Node<'a>, Vec<&'s Judged<'a>>>,
    /// The entries that `check` finds to be a record's event time, each with where they become it.
    event_times: BTreeMap<Node<'a>, Node<'a>>,
}

/// The findings are all in `language`.
pub fn assess<'a>(
    findings: &[&Finding],
    language: Language,
    analysis: Analysis<'_, 'a>,
) -> Eligibility<'a> {
    let mut eligibility = Eligibility::default();
    if findings.is_empty() {
        return eligibility;
    }
    let (units, _) = units::sort_out(analysis.flows);
    let mut assessor = Assessor {
        analysis,
        program: analysis.facts.program,
        columns: OnceCell::new(),
        by_entry: BTreeMap::new(),
        event_times: (units.iter().filter(|it| it.lint == Lint::EventTime))
            .map(|it| (it.main.entry, it.main.end))
            .collect(),
    };
    for flow in analysis.flows {
        assessor.by_entry.entry(flow.entry).or_default().push(flow);
    }
    let key = |unit: &Unit| {
        let place = Places(&analysis.project.sources).of(unit.main.entry, String::new());
        (place.file, place.span, unit.lint)
    };
    let reported: FxHashSet<_> = (findings.iter())
        .map(|it| (it.place.file, it.place.span, it.lint))
        .collect();
    let by_key: FxHashMap<_, &Unit> = units.iter().map(|it| (key(it), it)).collect();
    let unwanted: BTreeSet<Node> = (units.iter().filter(|it| {
        matches!(it.lint, Lint::Stamp | Lint::Filter) && !reported.contains(&key(it))
    }))
    .flat_map(entries)
    .collect();

    let mut freezable = BTreeSet::new();
    for finding in findings {
        let unit = by_key.get(&(finding.place.file, finding.place.span, finding.lint));
        let help = finding.help.clone();
        let candidate = match (finding.lint, unit) {
            (Lint::Stamp | Lint::Filter, Some(unit)) => assessor.candidate(unit, &unwanted, help),
            (Lint::Timer | Lint::Rate | Lint::Expiry | Lint::EventTime, _) => {
                Err(Refusal::NeedsRecordTime(help))
            }
            (Lint::Untraced, _) => Err(Refusal::Untraced(help)),
            _ => Err(Refusal::NotAReading(help)),
        };
        let frozen = unit.filter(|_| candidate.is_ok());
        freezable.extend(frozen.into_iter().flat_map(|it| entries(it)));
        eligibility.candidates.push(candidate);
    }
    let reported_entries: BTreeSet<Node> = units.iter().flat_map(entries).collect();
    for (entry, flows) in &assessor.by_entry {
        let is_settable = |it: &&Judged| {
            it.verdict.is_cleared_as(Reason::Entry) || it.verdict.is_cleared_as(Reason::Injected)
        };
        if entry.file.language != language
            || !matches!(flows[0].model.role, Role::Calendar | Role::Cutoff)
            || flows.iter().any(is_settable)
        {
            continue;
        }
        for chain in chains(flows).iter().filter(|_| language == Language::Rust) {
            eligibility.live.insert(chain[0]);
            let reached = assessor.uses(chain, &[]).reached.into_keys();
            (eligibility.live).extend(reached.filter(|it| Words::JobAsOf.occur_in(it.name())));
        }
        match (freezable.contains(entry), reported_entries.contains(entry)) {
            (true, _) => {}
            (false, true) => eligibility.protected.extend(chains(flows)),
            (false, false) => {
                let serving = flows.iter().filter(|it| Purpose::of(it).is_some());
                (eligibility.protected).extend(serving.map(|it| whole_chain(it)));
            }
        }
    }
    eligibility
}

impl<'a> Assessor<'_, 'a> {
    fn candidate(
        &self,
        unit: &Unit<'_, 'a>,
        unwanted: &BTreeSet<Node<'a>>,
        help: String,
    ) -> Result<Candidate<'a>, Refusal> {
        let mut candidate = Candidate::default();
        for entry in entries(unit) {
            let (flows, language) = (&self.by_entry[&entry], entry.file.language);
            match flows[0].model.role {
                Role::Calendar | Role::Cutoff => {}
                Role::Elapsed if flows.iter().all(|it| it.evidence.time == Time::Age) => {}
                Role::Id => return Err(Refusal::MustDiffer("an id".into())),
                _ => return Err(Refusal::NotAReading(help)),
            }
            let split = (language == Language::Rust).then(|| self.split(entry, flows));
            let split = split.flatten();
            let real_uses = split.as_ref().map_or(&[][..], |it| &it.real_uses);
            for chain in chains(flows) {
                let is_in_string = chain[0].ancestors().any(|it| it.kind() == Kind::Text);
                if language.is_query() || is_sql(chain[0]) {
                    self.ensure_no_definition(&chain, &help)?;
                    self.ensure_no_load_time(flows)?;
                    candidate.names_column |= self.names_column(chain[0]);
                }
                let bound = self
                    .sql_read(chain[0])
                    .filter(|_| language == Language::Rust);
                if is_in_string && bound.is_none() && !language.is_query() {
                    return Err(Refusal::InString(help));
                } else if unit.lint == Lint::Stamp && !language.is_query() {
                    let uses = self.uses(&chain, real_uses);
                    if !uses.is_complete {
                        return Err(Refusal::Untraced(help));
                    }
                    let end = uses.names.iter().find(|it| Words::EndOfRun.occur_in(it.0));
                    if let Some((name, _)) = end.filter(|_| language == Language::Python) {
                        return Err(Refusal::EndOfRun((*name).into()));
                    }
                    self.ensure_no_cursor(&uses, flows)?;
                    let role = self.role_if_repeated(&uses, flows)?;
                    candidate.role_if_repeated = candidate.role_if_repeated.or(role);
                }
                match bound {
                    Some(read) => candidate.sql_reads.push(read),
                    None => candidate.chains.push(chain),
                }
            }
            candidate.upper_bound = candidate.upper_bound.or_else(|| self.upper_bound(flows));
            candidate.stamps_moment |=
                (flows.iter()).any(|it| it.lint() == Some(Lint::Stamp) && !it.evidence.is_day);
            let shared = (flows.iter().filter(|_| split.is_none()))
                .find_map(|it| Some((Purpose::of(it)?.phrase(), it.end)));
            candidate.splits.extend(split);
            let allowed =
                (unwanted.contains(&entry)).then_some(("has a use that is allowed", entry));
            let event_time =
                (self.event_times.get(&entry)).map(|end| ("serves as a record's event time", *end));
            if let Some((purpose, end)) = shared.or(event_time).or(allowed) {
                let place = self.analysis.place(end);
                return Err(Refusal::SharedReading { purpose, place });
            }
        }
        Ok(Candidate { help, ..candidate })
    }

    fn uses(&self, chain: &[Node<'a>], skipped: &[Node<'a>]) -> uses::Uses<'a> {
        uses::of(chain, skipped, self.program, &self.analysis.project.sources)
    }

    fn columns(&self) -> &Columns<'a> {
        (self.columns).get_or_init(|| Columns::of(self.program.files))
    }
}

fn entries<'a>(unit: &Unit<'_, 'a>) -> BTreeSet<Node<'a>> {
    let flows = unit.others.iter().copied().chain([unit.main]);
    flows.map(|it| it.entry).collect()
}

/// The ways by which the present gets to the entry that `flows` share.
fn chains<'a>(flows: &[&Judged<'a>]) -> BTreeSet<Vec<Node<'a>>> {
    flows.iter().map(|it| it.uses().collect()).collect()
}

/// A harmless use of a helper has the helper's own read for its entry. This goes on to the call
/// that makes that use, so that the helper's other callers can still be repaired.
fn whole_chain<'a>(flow: &Judged<'a>) -> Vec<Node<'a>> {
    let direct = flow
        .steps
        .iter()
        .take_while(|it| it.kind != StepKind::Stored);
    let links = direct.filter(|it| matches!(it.kind, StepKind::Read | StepKind::Returned));
    links.map(|it| it.node).collect()
}
