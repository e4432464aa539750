//! The backend for Python: threads a keyword-only `as_of` from an entry point to the reads.
//!
//! `threading` finds the way, with `calls` and `entries`, and `render` writes the edits. No compiler
//! checks them, so `recheck` analyses the edited code again.

mod calls;
mod code;
mod entries;
mod imports;
mod lifetime;
mod recheck;
mod render;
mod stand_ins;
mod strings;
mod threading;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::eligibility::{self, Eligibility};
use super::{Analysis, Options, Refusal, Repairs};
use crate::catalog;
use crate::check::Finding;
use crate::facts::Facts;
use crate::facts::jobs::Standing;
use crate::ir::{Language, Node};
use crate::resolve::Program;
use crate::rules::Consequence;
use code::{Code, Modules};
use entries::Entry;
use threading::Threading;

/// `lints/fix/python.toml` says what each means.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Known {
    plain_decorators: Vec<String>,
    plain_class_decorators: Vec<String>,
    looks_into_module: Vec<String>,
    sets_environment: Vec<String>,
    sets_zone: String,
    uses_local_zone: Vec<String>,
    plain_bases: Vec<String>,
    runs_function: Vec<String>,
    finds_by_name: Vec<String>,
    loads_module: Vec<String>,
    streams: Vec<String>,
    isolated_tasks: Vec<String>,
    ignores_zone: Vec<String>,
    real_clock: String,
    read: Vec<Read>,
    helpers: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Read {
    path: Vec<String>,
    bare: Option<String>,
    given: Option<String>,
}

static KNOWN: LazyLock<Known> = LazyLock::new(|| catalog::table("lints/fix/python.toml"));

fn is_in(list: &[String], name: &str) -> bool {
    list.iter().any(|it| it == name)
}

pub(super) fn repair<'a>(
    findings: &[&Finding],
    analysis: Analysis<'_, 'a>,
    options: &Options,
    here: &Path,
) -> Repairs {
    if findings.is_empty() {
        return Repairs::default();
    }
    let modules = Modules::around(analysis.project, here);
    let program = Program::new(&modules.project.files, analysis.facts.program.catalog);
    let facts = Facts::new(&program, &modules.project);
    let code = Code::new(&modules.project, &facts, Some((&modules, options)));
    let in_modules = |node: Node<'a>| {
        let source = analysis.source(node);
        (modules.same_node(source, node)).ok_or_else(|| Refusal::OffLimits {
            path: source.path.clone(),
            because: "could not be analysed together with the tests",
        })
    };
    let mut eligibility = assess(findings, analysis).translate(in_modules);
    loop {
        let (mut whole, mut repairs, mut parts) =
            (Threading::default(), Repairs::default(), Vec::new());
        for (index, finding) in findings.iter().enumerate() {
            let planned = plan(index, finding, &eligibility, &whole, &code);
            let outcome = planned.map(|threading| {
                whole = whole.merged(&threading);
                parts.push((index, threading.files()));
                threading.describe()
            });
            repairs.outcomes.insert(index, outcome);
        }
        repairs.changes = render::render(&whole, &code);
        let Some((file, problem)) = recheck::problem(&repairs.changes, &whole, &modules, analysis)
        else {
            return repairs;
        };
        // The file may be one that a repair should have touched and did not. Then all are suspect.
        let is_touched = parts.iter().any(|it| it.1.contains(&file));
        for (index, _) in parts
            .iter()
            .filter(|it| !is_touched || it.1.contains(&file))
        {
            eligibility.candidates[*index] = Err(Refusal::FailedCheck(problem.clone()));
        }
    }
}

/// For each finding, the repair that changes no signature, if there is one.
pub(super) fn local(findings: &[&Finding], analysis: Analysis) -> Vec<Repairs> {
    let eligibility = assess(findings, analysis);
    let code = Code::new(analysis.project, analysis.facts, None);
    let repair = |(index, finding): (usize, &&Finding)| {
        let planned = plan(index, finding, &eligibility, &Threading::default(), &code);
        Repairs {
            changes: (planned.iter().flat_map(|it| render::render(it, &code))).collect(),
            outcomes: [(index, planned.map(|it| it.describe()))].into(),
        }
    };
    findings.iter().enumerate().map(repair).collect()
}

fn assess<'a>(findings: &[&Finding], analysis: Analysis<'_, 'a>) -> Eligibility<'a> {
    let mut eligibility = eligibility::assess(findings, Language::Python, analysis);
    for candidate in &mut eligibility.candidates {
        let mut entries = candidate
            .iter()
            .flat_map(|it| &it.chains)
            .flat_map(|it| it.last());
        let is_served = |it: &&Node<'a>| {
            let standing = analysis.facts.jobs.reaching(**it).standing;
            matches!(
                standing,
                Standing::Ingest | Standing::ServiceTask | Standing::Service
            )
        };
        if let Some(&entry) = entries.find(is_served) {
            let (receiver, place) = ("a server".into(), analysis.place(entry));
            *candidate = Err(Refusal::Handler { receiver, place });
        }
    }
    eligibility
}

/// The repair of one finding, provided that together with `whole` it freezes nothing protected.
fn plan<'w>(
    index: usize,
    finding: &Finding,
    eligibility: &Eligibility<'w>,
    whole: &Threading<'w>,
    code: &Code<'_, 'w>,
) -> Result<Threading<'w>, Refusal> {
    let threading = Threading::of(eligibility.candidate(index)?, code)?;
    // A scheduler's time is not the present even in a live run.
    let is_scheduled = || {
        let is_used = |it: &Entry| code.files_with(it.helper()).next().is_some();
        (threading.entries.values()).any(|it| *it != Entry::Environment)
            || threading.route.sites.values().any(Option::is_some)
                && [Entry::Airflow, Entry::Dagster].iter().any(is_used)
    };
    if finding.consequence == Consequence::LoadTime && is_scheduled() {
        return Err(Refusal::LoadTime(
            finding.column.clone().unwrap_or_default(),
        ));
    }
    let merged = whole.merged(&threading);
    eligibility.ensure_none_frozen(|it| merged.route.freezes(it), |it| code.place(it))?;
    Ok(threading)
}
