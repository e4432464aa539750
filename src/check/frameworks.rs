//! The repair in the terms of what runs the code: a scheduler, an engine, dbt or a database.

use std::sync::LazyLock;

use serde::Deserialize;

use super::places::Places;
use crate::catalog::{self, Lint, Role};
use crate::facts::tables::{Filled, StatementRef, Verb};
use crate::facts::trace::Flow;
use crate::facts::{Facts, templating};
use crate::ir::File;
use crate::ir::statement::Object;
use crate::lower::languages;

/// `lints/advice.toml` says when each applies.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Advice {
    query: String,
    string: String,
    routine: String,
    view: String,
    default: String,
    dbt: String,
    dbt_view: String,
    dbt_config: String,
    microbatch: String,
    sqlmesh: String,
    airflow: String,
    makefile: String,
    workflow: String,
}

static ADVICE: LazyLock<Advice> = LazyLock::new(|| catalog::table("lints/advice.toml"));

/// The whole repair for SQL that nothing can hand an as-of to.
pub fn without_parameters<'a>(flow: &Flow<'a>, facts: &Facts<'_, 'a>) -> Option<&'static str> {
    let statement = statement_of(flow, facts)?;
    let filled = facts.tables.column_of(flow.entry).map(|it| it.filled);
    if statement.verb == Verb::CreateView && statement.outline.object == Object::View {
        Some(&ADVICE.view)
    } else {
        filled
            .filter(|it| *it != Filled::Statement)
            .map(|_| ADVICE.default.as_str())
    }
}

/// What the models on the way say, and where the job's framework keeps the as-of.
pub fn advice<'a>(
    flow: &Flow<'a>,
    lint: Lint,
    facts: &Facts<'_, 'a>,
    places: &Places,
) -> Vec<&'a str> {
    let program = facts.program;
    match &*flow.entry.file.path {
        path if languages::is_makefile(path) => return vec![&ADVICE.makefile],
        path if languages::is_workflow(path) => return vec![&ADVICE.workflow],
        _ => {}
    }
    let of_sink = program.model(flow.end).and_then(|it| it.help.as_deref());
    let of_model = of_sink.or(flow.model.help.as_deref());
    let of_language = || {
        let helps = &program.catalog.page(lint).help;
        helps
            .get(flow.entry.file.language.name())
            .map(String::as_str)
    };
    // The code that reads the clock may be a helper that imports nothing of the job's framework.
    let of_framework = || {
        let reach = facts.jobs.reaching(flow.entry);
        let jobs = reach.jobs.iter().take(crate::limits::NAMESAKES);
        let declared = jobs.map(|it| &program.files[facts.jobs.job(*it).file.index()]);
        let files = [flow.entry.file, flow.end.file].into_iter().chain(declared);
        let mut hosts = files.filter(|it: &&File| !it.language.is_query());
        hosts.find_map(|it| Some((it, program.library_help(it, lint)?)))
    };
    let wants_as_of = matches!(lint, Lint::Stamp | Lint::Filter) && flow.model.role != Role::Fault;
    if !wants_as_of || !flow.entry.is_sql() {
        return Vec::from_iter(
            of_model
                .or_else(|| Some(of_framework()?.1))
                .or_else(of_language),
        );
    }
    if !flow.entry.file.language.is_query() {
        let general = [ADVICE.string.as_str()]
            .into_iter()
            .chain(of_framework().map(|it| it.1));
        return of_model.map_or_else(|| general.collect(), |it| vec![it]);
    }
    let file = flow.entry.file;
    let text = &places.0[file.id.index()].text;
    let it = templating::of(facts, file, text);
    let imports_airflow = |it: &File| it.imports().any(|it| it.path.starts_with("airflow"));
    let is_airflow = || it.is_airflow || of_framework().is_some_and(|it| imports_airflow(it.0));
    let statement = statement_of(flow, facts);
    match of_model {
        _ if it.is_dbt && it.is_microbatch => vec![&ADVICE.microbatch],
        Some(help) => vec![help],
        None if it.is_sqlmesh => vec![&ADVICE.sqlmesh],
        None if it.is_dbt && templating::is_in_config(text, flow.entry) => vec![&ADVICE.dbt_config],
        None if it.is_dbt && it.is_view => vec![&ADVICE.dbt, &ADVICE.dbt_view],
        None if it.is_dbt => vec![&ADVICE.dbt],
        None if statement.is_some_and(|it| it.routine().is_some()) => vec![&ADVICE.routine],
        None if is_airflow() => vec![&ADVICE.airflow],
        None => vec![&ADVICE.query],
    }
}

fn statement_of<'a>(flow: &Flow<'a>, facts: &Facts<'_, 'a>) -> Option<StatementRef<'a>> {
    facts
        .tables
        .statement_of(flow.entry)
        .filter(|_| flow.entry.is_sql())
}
