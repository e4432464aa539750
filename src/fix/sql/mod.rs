//! The backend for SQL files. A dbt project gets a macro, and plain SQL uses a date that it has.

mod dbt;
mod plain;
mod project;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::change::Change;
use super::eligibility::{self, Candidate};
use super::splice::Edit;
use super::{Analysis, Refusal, Repairs, files};
use crate::catalog::{self, Lint};
use crate::check::{Finding, Place};
use crate::ir::{FileId, Language, Node};
use project::DbtProject;

/// `lints/fix/sql.toml` says what each means.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    days: Vec<String>,
    others: Vec<String>,
    zoned: Vec<String>,
    templates: Vec<String>,
    airflow: Vec<String>,
    views: Vec<String>,
    r#macro: String,
}

static KNOWN: LazyLock<Known> = LazyLock::new(|| catalog::table("lints/fix/sql.toml"));

/// The repair of one finding.
#[derive(Default)]
struct Repair {
    pub description: String,
    pub edits: Vec<(FileId, Edit)>,
    /// The file of the macro that the edits call, unless the project has it already.
    pub new_file: Option<(std::path::PathBuf, Change)>,
}

pub(super) fn repair(findings: &[&Finding], analysis: Analysis) -> Repairs {
    joined(plan(findings, analysis), analysis)
}

/// The repair of each finding by itself.
pub(super) fn local(findings: &[&Finding], analysis: Analysis) -> Vec<Repairs> {
    let planned = plan(findings, analysis).into_iter();
    planned.map(|it| joined(vec![it], analysis)).collect()
}

fn joined(planned: Vec<Result<Repair, Refusal>>, analysis: Analysis) -> Repairs {
    let (mut repairs, mut edits) = (Repairs::default(), BTreeMap::<FileId, Vec<Edit>>::new());
    for (index, planned) in planned.into_iter().enumerate() {
        let outcome = planned.map(|repair| {
            (repair.edits.into_iter()).for_each(|it| edits.entry(it.0).or_default().push(it.1));
            repairs.changes.extend(repair.new_file);
            repair.description
        });
        repairs.outcomes.insert(index, outcome);
    }
    let change =
        |(file, edits): (FileId, _)| Change::of(&analysis.project.sources[file.index()], edits);
    repairs.changes.extend(edits.into_iter().map(change));
    repairs
}

/// One for each finding.
fn plan<'a>(findings: &[&Finding], analysis: Analysis<'_, 'a>) -> Vec<Result<Repair, Refusal>> {
    let eligibility = eligibility::assess(findings, Language::Sql, analysis);
    let projects = DbtProject::all(analysis, findings);
    let project_of = |node: Node| DbtProject::holding(&projects, node.file);
    let plan_one = |candidate: &Candidate<'a>| {
        let mut repair = Repair::default();
        for chain in &candidate.chains {
            let (read, entry) = (chain[0], chain[chain.len() - 1]);
            let source = analysis.source(read);
            files::ensure_source_editable(source)?;
            eligibility.ensure_none_frozen(|it| it[0] == read, |it| analysis.place(it))?;
            match project_of(read) {
                Some(project) => dbt::replace(read, entry, project, &candidate.help, &mut repair)?,
                None => plain::replace(read, analysis, &candidate.help, &mut repair)?,
            }
        }
        Ok(repair)
    };
    let mut planned =
        Vec::from_iter((0..findings.len()).map(|it| plan_one(eligibility.candidate(it)?)));
    // A hook that deletes this week's rows must not run beside a query that writes another week's.
    // Nor may rows be chosen for one day, and filed under another that a cursor resumes from.
    let is_day = |it: &Place| {
        let written = &analysis.project.sources[it.file.index()].text[it.span.range()];
        KNOWN.days.contains(&parts(written).0)
    };
    let names_column = |index| eligibility.candidate(index).is_ok_and(|it| it.names_column);
    let left =
        (findings.iter().zip(&planned).enumerate()).filter(|(index, (finding, it))| match it {
            Err(Refusal::Cursor { .. }) if is_day(&finding.place) => true,
            _ => {
                (it.is_err() || names_column(*index))
                    && matches!(finding.lint, Lint::Filter | Lint::Expiry)
            }
        });
    let left = Vec::from_iter(left.map(|(index, (finding, _))| (index, &finding.place)));
    for (index, (finding, repair)) in findings.iter().zip(&mut planned).enumerate() {
        let other = left
            .iter()
            .find(|it| it.0 != index && it.1.file == finding.place.file);
        if repair.is_ok() && names_column(index) && other.is_none_or(|it| names_column(it.0)) {
            // This comes last, so that a name is advised only where it would help.
            *repair = Err(Refusal::UnnamedColumn);
        } else if let Some((_, other)) = other.filter(|_| repair.is_ok()) {
            let path = &analysis.project.sources[other.file.index()].path;
            let place = format!("{path}:{}:{}", other.start.line, other.start.column);
            *repair = Err(Refusal::Partial(place));
        }
    }
    planned
}

/// The name of one of SQL's own reads in lower case, and what stands in its brackets.
fn parts(written: &str) -> (String, &str) {
    let (name, rest) = written.split_once('(').unwrap_or((written, ")"));
    let argument = rest.strip_suffix(')').unwrap_or(rest);
    (name.trim().to_ascii_lowercase(), argument.trim())
}
