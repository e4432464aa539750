//! The way that `as_of` takes from an entry point to the reads that it replaces.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::KNOWN;
use super::code::Code;
use super::entries::{AsOf, Entry};
use super::render::replacement;
use crate::catalog::Role;
use crate::fix::eligibility::{Candidate, Chain};
use crate::fix::loops::Frequency;
use crate::fix::threading::{Family, Route, title};
use crate::fix::{Refusal, try_reach};
use crate::ir::{FileId, Kind, Node};

/// One or more repairs.
#[derive(Clone, Default)]
pub struct Threading<'w> {
    pub route: Route<'w, AsOf>,
    /// The functions, and the modules' top-level code, that get a variable.
    pub entries: BTreeMap<Node<'w>, Entry>,
}

impl<'w> Threading<'w> {
    pub fn of(candidate: &Candidate<'w>, code: &Code<'_, 'w>) -> Result<Self, Refusal> {
        let plan = |it| Self::with_frequency(candidate, it, code);
        Frequency::lowest(candidate, |frequency| {
            let threading = plan(frequency)?;
            // A scheduler's time is the same before and after a wait.
            let entries = || {
                threading
                    .entries
                    .values()
                    .map(|it| *it == Entry::Environment)
            };
            let late = (threading.route.threaded_sites())
                .filter(|_| frequency == Frequency::Once && entries().any(|it| it))
                .find(|it| code.follows_wait(*it));
            match late {
                None => Ok(threading),
                Some(_) if entries().all(|it| it) => plan(Frequency::AfterWaits),
                Some(site) => Err(Refusal::AfterWait(code.place(site))),
            }
        })
    }

    fn with_frequency(
        candidate: &Candidate<'w>,
        frequency: Frequency,
        code: &Code<'_, 'w>,
    ) -> Result<Self, Refusal> {
        let mut threading = Self::default();
        threading.route.follows_wait = frequency == Frequency::AfterWaits;
        for chain in &candidate.chains {
            if frequency == Frequency::EachRound {
                code.ensure_only_polled(chain[chain.len() - 1])?;
            }
            threading.add_chain(chain, &candidate.help, frequency, code)?;
        }
        let mut entries = candidate.chains.iter().flat_map(|it| it.last());
        let unsafe_fixes = code.with_tests.is_some_and(|it| it.1.unsafe_fixes);
        candidate.ensure_may_share_reading(
            frequency,
            || entries.any(|it| code.may_repeat(*it)),
            unsafe_fixes,
        )?;
        Ok(threading)
    }

    pub fn merged(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.route.merge(&other.route);
        both.entries.extend(&other.entries);
        both
    }

    pub fn files(&self) -> BTreeSet<FileId> {
        let families = self
            .route
            .changed
            .values()
            .flat_map(|it| it.members.iter().chain(&it.calls));
        self.route
            .sites
            .keys()
            .chain(families)
            .map(|it| it.file.id)
            .collect()
    }

    /// What was done, in a few words.
    pub fn describe(&self) -> String {
        let entries = self
            .entries
            .iter()
            .map(|(root, entry)| match (title(*root), entry) {
                (name, _) if name.is_empty() => "the module reads AS_OF".into(),
                (name, Entry::Environment) => format!("`{name}` reads AS_OF"),
                (name, Entry::Airflow) => {
                    format!("`{name}` takes the time at which its run was due, in UTC")
                }
                (name, Entry::Dagster) => {
                    format!("`{name}` takes the end of its partition, in UTC")
                }
            });
        let described = self.route.describe(BTreeSet::from_iter(entries));
        match described.is_empty() {
            true => "used `as_of`".into(),
            false => described,
        }
    }

    /// Below the place of the finding only this chain's calls need the as-of: a helper's other
    /// callers are judged on their own. Above it, all do.
    fn add_chain(
        &mut self,
        chain: &Chain<'w>,
        help: &str,
        frequency: Frequency,
        code: &Code<'_, 'w>,
    ) -> Result<(), Refusal> {
        let read = chain[0];
        code.outline(read.file)?;
        if !read.is_call() {
            let (function, place) = (read.name().into(), code.place(read));
            return Err(Refusal::UsedAsValue { function, place });
        }
        code.ensure_not_printed(read)?;
        let (template, _) = replacement(read, AsOf::Aware, code)
            .ok_or_else(|| Refusal::NotAReading(help.into()))?;
        if KNOWN.uses_local_zone.iter().any(|it| template.contains(it)) {
            code.ensure_zone_is_settled(read)?;
        }
        code.ensure_not_mocked(read)?;
        let is_column = code
            .library_path(read)
            .is_some_and(|it| it.starts_with("pyspark"));
        let mut add = |site: Node<'w>| {
            if is_column && code.is_near_stream(site.file) {
                return Err(Refusal::NeedsRecordTime(
                    "in a stream, Spark reads the clock for each batch; use the record's own time"
                        .into(),
                ));
            }
            self.add_site(site, frequency, code)
        };
        let mut family = add(read)?;
        for &site in &chain[1..] {
            match &family {
                Some(it) if it.calls.contains(&site) => family = add(site)?,
                // The helper is nested in the function that has just got the as-of.
                Some(it) if !it.members.contains(&site.root()) => {
                    return Err(Refusal::Untraced(help.into()));
                }
                _ => {}
            }
        }
        let mut callers =
            |site| Ok(add(site)?.map_or_else(Vec::new, |it| it.calls_outside_tests.clone()));
        let calls = family.map_or_else(Vec::new, |it| it.calls_outside_tests.clone());
        calls
            .into_iter()
            .try_for_each(|it| try_reach(it, &mut callers))
    }

    /// Returns the functions that must take a parameter for the site to have an as-of. A nested
    /// function sees that of the function around it.
    fn add_site(
        &mut self,
        site: Node<'w>,
        frequency: Frequency,
        code: &Code<'_, 'w>,
    ) -> Result<Option<Rc<Family<'w>>>, Refusal> {
        let mut root = site.root();
        code.ensure_runs_with_function(site, frequency)?;
        // A default is computed once, where the function is defined.
        if root.parameters().any(|it| site.is_within(it)) {
            return Err(Refusal::Initialiser(code.place(site)));
        }
        loop {
            let lists_variables = |it: &Node| {
                it.kind() == Kind::Call
                    && matches!(it.name(), "locals" | "vars")
                    && it.arguments().len() == 0
            };
            if let Some(call) = root.descendants().find(lists_variables) {
                let (function, by) = (title(root), format!("{}()", call.name()));
                return Err(Refusal::FixedSignature { function, by });
            }
            let as_of = code.as_of_in(root, site)?;
            self.route.sites.insert(site, as_of);
            if as_of == Some(AsOf::Date) && replacement(site, AsOf::Date, code).is_none() {
                return Err(Refusal::other_as_of(code.place(root)));
            } else if as_of.is_some() && frequency == Frequency::EachRound {
                // An as-of that is in scope may be as old as the service.
                return Err(Refusal::Service(code.place(site)));
            } else if as_of.is_some() {
                return Ok(None);
            } else if code.loops.starts_round(site, frequency)
                // A nested function may be called in a loop of the one whose as-of it would capture.
                || frequency == Frequency::EachRound && code.enclosing(root).is_some()
                || frequency == Frequency::AfterWaits && code.follows_wait(site)
                || code.loops.follows_standard_input(site)
            {
                self.route.rounds.insert(site);
                return Ok(None);
            } else if let Some(entry) = code.entry(root, site)? {
                self.entries.insert(root, entry);
                return Ok(None);
            }
            let Some(outer) = code.enclosing(root) else {
                break;
            };
            if let Some(keeper) = root
                .annotations()
                .next()
                .or(code.program.owner_of(root).map(|_| root))
            {
                let (receiver, place) = (keeper.name().into(), code.place(keeper));
                return Err(Refusal::Handler { receiver, place });
            }
            code.ensure_runs_with_outer(root, outer, frequency)?;
            root = outer;
        }
        let family = code.family(root)?;
        for &member in &family.members {
            if code.as_of_in(member, site)?.is_some() || code.entry(member, site)?.is_some() {
                return Err(Refusal::other_as_of(code.place(member)));
            }
        }
        if let Some(other) = code.other_as_of_argument(&family) {
            return Err(Refusal::other_as_of(other));
        }
        (family.calls.iter()).try_for_each(|it| code.ensure_not_printed(*it))?;
        for call in family.inner_calls() {
            code.ensure_runs_with_function(call, frequency)?;
            if call
                .root()
                .descendants()
                .any(|it| code.program.role(it) == Some(Role::Sleep))
            {
                return Err(Refusal::Service(code.place(call)));
            }
        }
        self.route.add_parameter(&family);
        Ok(Some(family))
    }
}
