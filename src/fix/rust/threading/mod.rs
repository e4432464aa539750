//! The way that an as-of takes from an entry point to the reads that it replaces.

mod calls;
pub mod code;
mod exports;
pub mod in_scope;
mod lifetime;
pub mod queries;
mod signatures;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::fix::eligibility::{Candidate, Chain};
use crate::fix::loops::Frequency;
use crate::fix::refusal::Refusal;
use crate::fix::rust::workspace::packages::TargetKind;
use crate::fix::splice::is_balanced;
use crate::fix::threading::{Family, Route, title};
use crate::fix::try_reach;
use crate::ir::{Builder, Kind, Node, Span};
use code::Code;
use in_scope::AsOf;
use queries::Query;

/// One or more repairs.
#[derive(Clone, Default)]
pub struct Threading<'w> {
    pub route: Route<'w, AsOf>,
    /// The `main`s that read the environment.
    pub entry_points: BTreeSet<Node<'w>>,
    /// The reads in SQL that become a parameter, each with its string. The call that takes it is their site.
    pub queries: BTreeMap<(Node<'w>, Span), Query<'w>>,
    /// The `let`s that get a copy on the real clock, each with the uses that move to it.
    pub splits: BTreeMap<Node<'w>, Vec<Node<'w>>>,
}

impl<'w> Threading<'w> {
    pub fn of(candidate: &Candidate<'w>, code: &Code<'_, 'w>) -> Result<Self, Refusal> {
        let plan = |it| Self::with_frequency(candidate, it, code);
        Frequency::lowest(candidate, |frequency| {
            let threading = plan(frequency)?;
            let is_late = frequency == Frequency::Once
                && !threading.entry_points.is_empty()
                && (threading.route.threaded_sites()).any(|it| code.loops.follows_wait(it));
            if is_late {
                plan(Frequency::AfterWaits)
            } else {
                Ok(threading)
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
        let mut chains = candidate.chains.clone();
        for read in &candidate.sql_reads {
            code.ensure_outside_service(read.string, frequency)?;
            code.ensure_editable(read.string)?;
            let help = candidate.help.clone();
            let query = (code.query(read)).map_err(|because| Refusal::Unbound { help, because })?;
            chains.push(vec![query.call]);
            threading.queries.insert((read.string, read.span), query);
        }
        for chain in &chains {
            threading.add_chain(chain, frequency, code)?;
        }
        let may_repeat = || {
            chains
                .iter()
                .flat_map(|it| it.last())
                .any(|it| code.may_repeat(*it))
        };
        candidate.ensure_may_share_reading(frequency, may_repeat, code.options.unsafe_fixes)?;
        let splits = candidate.splits.iter().cloned();
        threading.splits = splits.map(|it| (it.declaration, it.real_uses)).collect();
        threading.ensure_api_may_change(code)?;
        // A library on its own must not come to read the environment of whoever uses it.
        match threading.route.rounds.first() {
            Some(&site) if frequency == Frequency::EachRound && !threading.serves_program(code) => {
                Err(Refusal::Service(code.workspace.place(site)))
            }
            _ => Ok(threading),
        }
    }

    pub fn merged(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.route.merge(&other.route);
        both.entry_points.extend(&other.entry_points);
        both.queries.extend(other.queries.clone());
        both.splits.extend(other.splits.clone());
        both
    }

    /// The changed functions that code outside their library can call.
    pub fn exported(&self, code: &Code<'_, 'w>) -> Vec<Node<'w>> {
        let members = self
            .route
            .changed
            .values()
            .map(|it| it.members.iter().copied());
        let exported = members.filter_map(|mut all| all.find(|it| code.is_exported(*it)));
        exported.collect()
    }

    /// What was done, in a few words.
    pub fn describe(&self) -> String {
        let bound = (!self.queries.is_empty()).then(|| "bound the as-of to the query".into());
        let reused = self.route.sites.values().flatten();
        let reused = BTreeSet::from_iter(reused.map(|it| format!("used `{}`", it.expression)));
        let split = self.splits.keys().filter_map(|it| it.child(0));
        let split =
            split.map(|it| format!("kept the real clock for other uses of `{}`", it.name()));
        let main = self
            .entry_points
            .first()
            .map(|_| "`main` reads AS_OF".into());
        (self.route).describe(bound.into_iter().chain(reused).chain(split).chain(main))
    }

    /// Below the place of the finding only this chain's calls need the as-of: a helper's other
    /// callers are judged on their own. Above it, all do.
    fn add_chain(
        &mut self,
        chain: &Chain<'w>,
        frequency: Frequency,
        code: &Code<'_, 'w>,
    ) -> Result<(), Refusal> {
        let Some((&read, &entry)) = chain.first().zip(chain.last()) else {
            return Ok(());
        };
        let is_asked_each_time = matches!(code.as_of_at(read), Ok(Some(it)) if it.keeps_running);
        if !is_asked_each_time {
            for &site in chain {
                code.ensure_runs_with_function(site, frequency)?;
            }
            code.ensure_outside_service(entry, frequency)?;
        }
        ensure_checkable(read, code)?;
        if !self.queries.values().any(|it| it.call == read) {
            ensure_replaceable(read, code)?;
        }
        for link in chain.windows(2) {
            let Some(family) = self.add_site(link[0], frequency, code)? else {
                return Ok(());
            };
            if !family.calls.contains(&link[1]) {
                return Err(Refusal::UncertainCall {
                    function: title(link[0]),
                    place: code.workspace.place(link[1]),
                });
            }
        }
        try_reach(entry, |site| {
            let family = self.add_site(site, frequency, code)?;
            Ok(family.map_or_else(Vec::new, |it| it.calls_outside_tests.clone()))
        })
    }

    /// Returns the functions that must take a parameter for the site to have an as-of.
    fn add_site(
        &mut self,
        site: Node<'w>,
        frequency: Frequency,
        code: &Code<'_, 'w>,
    ) -> Result<Option<Rc<Family<'w>>>, Refusal> {
        code.ensure_editable(site)?;
        let (root, as_of) = (site.root(), code.as_of_at(site)?);
        // An as-of that is in scope may be as old as the service.
        if frequency == Frequency::EachRound && as_of.as_ref().is_some_and(|it| !it.keeps_running) {
            return Err(Refusal::Service(code.workspace.place(site)));
        }
        let has_one = as_of.is_some();
        self.route.sites.insert(site, as_of);
        if has_one {
            return Ok(None);
        }
        // The function that reads the environment goes at the top level of the file.
        let is_at_top = root.function().is_some_and(|it| it.home == Builder::TOP);
        let starts_round = code.loops.starts_round(site, frequency);
        if starts_round && !is_at_top {
            let place = code.workspace.place(site);
            return Err(match frequency {
                Frequency::AfterWaits => Refusal::AfterWait(place),
                _ => Refusal::Service(place),
            });
        }
        if starts_round || is_at_top && code.loops.follows_standard_input(site) {
            code.signature(root)?;
            self.route.rounds.insert(site);
            return Ok(None);
        }
        if code.is_entry_point(root) {
            code.signature(root)?;
            self.entry_points.insert(root);
            return Ok(None);
        }
        let family = code.family(root)?;
        (family.members.iter()).try_for_each(|it| code.ensure_changeable(*it))?;
        (family.calls.iter()).try_for_each(|it| code.ensure_editable(*it))?;
        self.route.add_parameter(&family);
        Ok(Some(family))
    }

    /// A route that starts in a loop need not reach the program that runs the loop.
    fn serves_program(&self, code: &Code<'_, 'w>) -> bool {
        let (workspace, route) = (code.workspace, &self.route);
        let membership = |it: &Node| workspace.editable(*it).membership;
        let users = workspace.with_dependents(route.rounds.iter().map(|it| membership(it).package));
        let targets = users.iter().flat_map(|&it| &workspace.packages[it].targets);
        let mut kinds =
            (route.sites.keys().map(|it| membership(it).kind)).chain(targets.map(|it| it.kind));
        kinds.any(|it| it == TargetKind::Program)
    }

    /// A library that cannot be published and that serves one of the workspace's programs has no
    /// users but those in sight.
    fn ensure_api_may_change(&self, code: &Code<'_, 'w>) -> Result<(), Refusal> {
        for root in self.exported(code) {
            let is_internal =
                self.serves_program(code) && !code.workspace.package(root).is_publishable;
            if !is_internal && !code.options.allow_api_changes {
                return Err(Refusal::Exported(title(root)));
            }
        }
        Ok(())
    }
}

fn ensure_checkable<'w>(read: Node<'w>, code: &Code<'_, 'w>) -> Result<(), Refusal> {
    let workspace = code.workspace;
    if workspace.is_test(read) {
        return Err(Refusal::OffLimits {
            path: workspace.editable(read).path.clone(),
            because: "is a test or an example",
        });
    }
    if workspace.package(read).manifest.is_none() && code.options.compiles() {
        return Err(Refusal::NoManifest);
    }
    Ok(())
}

fn ensure_replaceable<'w>(read: Node<'w>, code: &Code<'_, 'w>) -> Result<(), Refusal> {
    let (workspace, place) = (code.workspace, code.workspace.place(read));
    let editable = workspace.editable(read);
    let is_lazy_default = read
        .parent()
        .is_some_and(|it| it.kind() == Kind::Method && it.receiver() != Some(read));
    let is_qualified = editable.text[..read.span().start as usize].ends_with(">::");
    match read.kind() {
        _ if is_qualified => Err(Refusal::Macro(place)),
        Kind::Call if workspace.text(read).ends_with(')') => Ok(()),
        // A receiver in brackets has no span that holds them.
        Kind::Method if is_balanced(workspace.text(read)) => Ok(()),
        Kind::Method => Err(Refusal::NotAReading(
            "write it as `as_of.duration_since(...)`".into(),
        )),
        Kind::Path if is_lazy_default => Ok(()),
        _ => Err(Refusal::UsedAsPointer {
            function: read.name().replace('.', "::"),
            place,
        }),
    }
}
