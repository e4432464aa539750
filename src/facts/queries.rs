//! What a SQL statement or a table adds to the evidence: the column that a value fills, who reads
//! that column, and whether the row holds input.

use super::evidence::{End, Readers};
use super::input::{self, Input};
use super::results::{is_only_shown, runs_of};
use super::selections::Kept;
use super::tables::{Bound, Column, Filled, ParameterUse, Standing, StatementRef, Verb};
use super::time::{Decision, Time};
use super::trace::{Flow, StepKind};
use super::{Facts, jobs, names, parameters};
use crate::catalog::{Level, Role, Topic, Topics, Words};
use crate::dataflow;
use crate::ir::statement::{Object, Table, TableKind, Term};
use crate::ir::{File, Kind, Language, Node};
use crate::limits;
use crate::resolve::Program;

#[derive(Clone, Copy, Debug, Default)]
pub struct Query {
    /// Whether it stands in a file of SQL, and not in a program's string.
    pub is_in_file: bool,
    /// Whether it defines who may see which rows.
    pub is_policy: bool,
    /// Whether it is an `UPDATE` or a `MERGE`, each of whose values is stored.
    pub changes_rows: bool,
    /// Whether it defines an index, which changes the result of no query.
    pub is_index: bool,
    /// Whether the value is a column's default, and every insert gives the column a value.
    pub is_unused_default: bool,
    /// Whether the value is the age of a whole table's newest row.
    pub is_freshness: bool,
    /// Whether it stands in a function of the database that changes no table, or in a lone query.
    pub only_answers: bool,
    /// Whether a program asks it for one row of counts and extremes.
    pub only_counts: bool,
    /// Whether the value is an upper bound, and the statement's conditions also have a parameter.
    pub has_parameters: bool,
    /// Whether it fills a column of an inner query that nothing takes.
    pub is_left_behind: bool,
    /// Whether it stands in the function of a trigger that is on no table.
    pub is_unused_trigger: bool,
}

/// Completes the evidence of a flow that ends at `at`.
pub fn describe<'a>(facts: &Facts<'_, 'a>, flow: &mut Flow<'a>, at: Node<'a>) {
    let tables = &facts.tables;
    let mut scripts = [flow.steps[0].node, flow.entry, at]
        .into_iter()
        .map(|it| tables.standing(it));
    flow.evidence.script = scripts
        .find(|it| *it != Standing::Live)
        .unwrap_or(Standing::Live);
    if at.is_sql() {
        in_statement(facts, flow, at);
    } else if let Some((statement, used)) = parameters::as_parameter(facts, flow, at) {
        match used {
            Some(ParameterUse::Fills(column)) => {
                flow.evidence.end = End::Written;
                flow.evidence.input = flow.evidence.input.max(row_input(facts, statement));
                fills(facts, flow, column);
            }
            Some(ParameterUse::Compared(column, bound)) => {
                let evidence = &mut flow.evidence;
                (evidence.end, evidence.input) = (End::Bound, Input::Yes);
                evidence.kept = match bound {
                    Bound::Lower => Kept::Recent,
                    Bound::Upper => Kept::Old,
                    Bound::Equal => Kept::Unknown,
                };
                evidence.labels = evidence.labels.without(Topic::Evict);
                if statement.verb == Verb::Delete && bound == Bound::Upper {
                    evidence.labels |= Topic::Evict;
                }
                flow.compared_column = Some(column.name);
            }
            None => {}
        }
        of_statement(facts, flow, statement);
    } else if let Some(column) = flow.column.filter(|_| flow.evidence.is_output()) {
        flow.reader = frame_reader(facts.program, column, [flow.entry, at]);
        flow.evidence.readers = flow.reader.map_or(Readers::None, |_| Readers::Deciding);
        // The column of `withWatermark` is the event time, whatever it is called.
        let call = flow
            .reader
            .and_then(Node::parent)
            .map(|it| facts.program.topics(it.name()));
        flow.evidence.column = flow
            .evidence
            .column
            .map(|it| it | call.unwrap_or_default().only(Topic::EventTime));
    }
    if !flow.model.fills.is_empty() {
        let model = facts.jobs.model_name(at.file).unwrap_or_default();
        let level = level_of_columns(facts, at.file, &model, &flow.model.fills);
        flow.evidence.ceiling = flow.evidence.ceiling.max(level);
    }
    if let Some(call) = flow.column.and_then(|it| facts.program.cursor_on(it, at))
        && flow.evidence.readers == Readers::None
    {
        (flow.evidence.readers, flow.reader) = (Readers::Cursor, Some(call));
    }
}

/// The highest level of a setting that makes an engine fill these columns of a model with the
/// present. They are load times, unless some query goes by one.
pub fn level_of_columns<'a>(
    facts: &Facts<'_, 'a>,
    file: &'a File,
    model: &str,
    columns: &'a [String],
) -> Level {
    let columns = columns
        .iter()
        .filter_map(|it| facts.tables.column_of_model(file, model, it));
    let mut readers = columns.flat_map(|it| facts.tables.readers(it));
    match readers.any(|it| it.1.decides()) {
        true => Level::Error,
        false => Level::Warning,
    }
}

fn in_statement<'a>(facts: &Facts<'_, 'a>, flow: &mut Flow<'a>, at: Node<'a>) {
    let is_in_file = at.file.language.is_query();
    flow.evidence.query = Some(Query {
        is_in_file,
        ..Query::default()
    });
    let Some(statement) = facts.tables.statement_of(at) else {
        flow.evidence.input = Input::Yes;
        return;
    };
    let is_present = flow.evidence.time == Time::Present;
    let comparison = flow.steps.iter().rfind(|it| it.kind == StepKind::Compared);
    let comparison = comparison.map(|it| it.node);
    // `row_number() over (order by loaded_at desc) = 1` compares a rank, and only writes the time.
    let only_ranks = is_present && comparison.is_some_and(|it| statement.ranks_within(it));
    if only_ranks {
        (flow.evidence.end, flow.evidence.decision) = (End::Written, None);
    }
    let at = if only_ranks { flow.entry } else { at };
    let mut nodes = flow
        .steps
        .iter()
        .rev()
        .map(|it| it.node)
        .filter(|it| it.is_within(at));
    let value = nodes
        .next()
        .or_else(|| at.descendants().find(|it| it.variable().is_some()));
    let column = facts
        .tables
        .column_of(value.unwrap_or(at))
        .filter(|_| flow.evidence.end == End::Written);
    // `IF @last >= GETDATE()` steers a script, and looks at no row.
    let is_variable = |it: Node<'a>| {
        let name = facts.lengths.text(it).strip_prefix('@');
        name.is_some_and(|it| it.chars().all(|it| it.is_alphanumeric() || it == '_'))
    };
    let steers =
        is_in_file && flow.evidence.time.is_instant() && flow.counterpart.is_some_and(is_variable);
    flow.evidence.decides_work |= steers && flow.evidence.end == End::Predicate;
    flow.evidence.input = match flow.evidence.end {
        End::Predicate if steers => Input::Unknown,
        End::Predicate if comparison.is_some_and(|it| statement.asks_if_done(it)) => Input::Unknown,
        // A large project sets the days in its own settings and metadata too.
        End::Written
            if is_in_file && only_sets(statement) && is_present && !facts.jobs.is_small() =>
        {
            Input::Unknown
        }
        End::Written => row_input(facts, statement),
        _ => Input::Yes,
    };
    // `order by coalesce(day, current_date)` only puts the rows without a day last.
    if flow.evidence.is_fallback && is_present && statement.ranks_by(flow.entry) {
        flow.evidence.input = Input::Unknown;
    }
    of_statement(facts, flow, statement);
    if let Some(column) = column {
        fills(facts, flow, column);
        flow.evidence.query.get_or_insert_default().is_left_behind =
            facts.tables.is_left_behind(column) && is_named_once(facts, statement, column);
        // `coalesce(min(day), current_date)` takes the present only when there are no rows. A time
        // that is counted back in place of a `max` is where a first load starts.
        let is_default =
            (flow.entry.ancestors()).any(|it| facts.program.role(it) == Some(Role::Fallback));
        if is_default && column.has_over_all_rows(|it| it.is_least || it.is_greatest && is_present)
        {
            flow.evidence.input = Input::Unknown;
        }
    }
}

/// Whether it is an `UPDATE` that takes nothing from another table.
fn only_sets(statement: StatementRef) -> bool {
    statement.verb == Verb::Update && statement.sources().next().is_none()
}

/// The outline leaves out some uses of a column, such as those in a macro's arguments.
fn is_named_once<'a>(facts: &Facts<'_, 'a>, statement: StatementRef<'a>, column: Column) -> bool {
    let words = text_of(facts, statement).split(|it: char| !it.is_alphanumeric() && it != '_');
    words
        .filter(|it| it.eq_ignore_ascii_case(column.name))
        .count()
        == 1
}

/// It is empty for a statement that is too long to search once for each of its reads.
fn text_of<'p>(facts: &Facts<'p, '_>, statement: StatementRef) -> &'p str {
    let text = (facts.lengths).text_at(statement.node.file.id, statement.outline.span);
    match text.len() <= limits::SEARCHED_STATEMENT {
        true => text,
        false => "",
    }
}

/// What holds of every value in a statement.
fn of_statement<'a>(facts: &Facts<'_, 'a>, flow: &mut Flow<'a>, statement: StatementRef<'a>) {
    let program = facts.program;
    let is_in_file = statement.node.file.language.is_query();
    // Grafana's own variables and macros start so, as `$__timeFilter` does.
    if is_in_file && text_of(facts, statement).contains("$__") {
        flow.evidence.script = Standing::Analysis;
    }
    let returns_rows = statement.verb == Verb::Select && !is_in_file;
    flow.evidence.is_only_shown =
        facts.tables.only_checks(statement) || returns_rows && is_only_shown(facts, statement);
    let query = flow.evidence.query.get_or_insert_default();
    query.is_policy = statement.outline.object == Object::Policy;
    query.changes_rows = matches!(statement.verb, Verb::Update | Verb::Merge);
    query.is_index = statement.outline.object == Object::Index;
    query.only_answers = only_answers(facts, statement) || is_lone_query(facts, statement);
    query.only_counts = returns_rows && statement.only_counts();
    let mut conditions = statement.queries().flat_map(|it| &it.1.conditions);
    query.has_parameters = flow.evidence.decision == Some(Decision::NotInFuture)
        && conditions.any(|it| (it.low.terms.iter().chain(&it.high.terms)).any(Term::is_parameter));
    let only_source = Some(Vec::from_iter(statement.sources()))
        .filter(|it| it.len() == 1)
        .map(|it| it[0]);
    let table = statement.target.or(only_source);
    let reads_source =
        flow.evidence.end != End::Written && !matches!(statement.verb, Verb::Update | Verb::Delete);
    flow.table = only_source.filter(|_| reads_source).or(table);
    let is_model =
        (statement.outline.target.as_ref()).is_some_and(|it| it.kind == TableKind::Model);
    // What a statement selects from is input, whatever it calls its columns and its model.
    flow.evidence.labels |= match statement.sources().next() {
        None if is_in_file
            && (is_model || matches!(statement.verb, Verb::Select | Verb::Fragment)) =>
        {
            Topics::default()
        }
        _ if is_about_runs(facts, statement, flow.evidence.end) => Topic::RunRow.into(),
        None => of_table(program, table, statement.columns()),
        Some(_) => of_table(program, table.filter(|_| !is_in_file), Vec::new()),
    };
    // A table that the program fills with nothing but its own affairs holds no input.
    if let Some(table) = table.filter(|_| !is_in_file && flow.evidence.end != End::Written) {
        let writers = facts
            .tables
            .writers(table)
            .into_iter()
            .filter(|it| it.verb == Verb::Insert);
        let best = writers
            .take(limits::WRITERS)
            .map(|it| row_input(facts, it))
            .max();
        flow.evidence.input = flow.evidence.input.min(best.unwrap_or(Input::Yes));
    }
}

/// Whether it stands in a function that changes no table, and so only answers its caller.
fn only_answers<'a>(facts: &Facts<'_, 'a>, statement: StatementRef<'a>) -> bool {
    let may_change = |it: StatementRef<'a>| {
        let mut words = text_of(facts, it).split(|it: char| !it.is_alphanumeric() && it != '_');
        it.writes_rows() && it.verb != Verb::Select
            || it.verb == Verb::Delete
            || words.any(|it| Words::RunsSql.occur_in(it))
    };
    (statement.routine_body()).is_some_and(|mut it| !it.any(may_change))
}

/// Whether it is a bare query without parameters, in a large project, and no code names its file or is
/// given its string. A dashboard or a person asks it, as often as not.
fn is_lone_query<'a>(facts: &Facts<'_, 'a>, statement: StatementRef<'a>) -> bool {
    let (file, jobs) = (statement.node.file, &facts.jobs);
    let mut terms = statement.values().flat_map(|it| &it.terms);
    let is_lone = || match statement.string() {
        Some(string) => !file.language.is_query() && runs_of(facts.program, string).is_empty(),
        None => file.language == Language::Sql && jobs.is_lone_script(file),
    };
    !jobs.is_small() && statement.is_bare_query() && !terms.any(Term::is_given) && is_lone()
}

/// Whether it claims work from a queue, or only shows what the database and the jobs record about
/// themselves. A model or a table that stores such rows makes data of them.
fn is_about_runs<'a>(facts: &Facts<'_, 'a>, statement: StatementRef<'a>, end: End) -> bool {
    let program = facts.program;
    let is_bookkeeping = |it: &'a Table| {
        program.topics(&it.schema).has(Topic::SystemSchema)
            || it.kind == TableKind::Plain && program.topics(&it.name).has(Topic::RunTable)
    };
    let only_shows =
        statement.is_bare_query() && statement.string().is_some() && end != End::Written
            || statement.outline.object == Object::View;
    let mut sources = statement.source_tables();
    text_of(facts, statement)
        .to_ascii_lowercase()
        .contains("skip locked")
        || only_shows && sources.clone().next().is_some() && sources.all(is_bookkeeping)
}

fn of_table<'a>(program: &Program<'a>, table: Option<&'a str>, columns: Vec<&'a str>) -> Topics {
    // A log may hold a job's input, unless its columns tell how some work went.
    let is_run_log = |name: &str| {
        let mut of_runs = columns
            .iter()
            .filter(|it| program.topics(it).has(Topic::RunField));
        Words::Log.occur_in(name) && of_runs.nth(1).is_some()
    };
    let is_about_runs =
        table.is_some_and(|it| program.topics(it).has(Topic::RunTable) || is_run_log(it));
    match is_about_runs {
        true => Topic::RunRow.into(),
        false => names::of_keys(program, columns.into_iter()),
    }
}

fn fills<'a>(facts: &Facts<'_, 'a>, flow: &mut Flow<'a>, column: Column<'a>) {
    let evidence = &mut flow.evidence;
    if !column.name.is_empty() {
        (flow.column, flow.name) = (Some(column.name), flow.name.or(Some(column.name)));
        evidence.column = Some(facts.program.topics(column.name));
    }
    flow.table = column.table.or(flow.table);
    let query = evidence.query.get_or_insert_default();
    query.is_freshness = column.is_freshness();
    query.is_unused_trigger = column.filled == Filled::Trigger && column.table.is_none();
    for (node, how) in facts.tables.readers(column) {
        let readers = match how {
            _ if !how.decides() => Readers::Cursor,
            _ if facts.jobs.reaching(node).standing > jobs::Standing::Ingest => continue,
            _ if !facts.jobs.is_near_records(node) || is_in_check(facts, node) => continue,
            _ => Readers::Deciding,
        };
        if readers > evidence.readers {
            (evidence.readers, flow.reader) = (readers, Some(node));
        }
    }
    if column.filled == Filled::Statement {
        return;
    }
    // A default is written by whoever inserts, whenever the table was defined.
    if evidence.script == Standing::OneOff {
        evidence.script = Standing::Live;
    }
    let all = column
        .table
        .map(|it| facts.tables.writers(it))
        .unwrap_or_default();
    let writers = match column.filled {
        Filled::Default => facts.tables.writers_omitting(column),
        _ => all.clone(),
    };
    let facts_of =
        |it: &StatementRef<'a>| (facts.jobs.reaching(it.node).standing, row_input(facts, *it));
    let best = (writers.iter().take(limits::WRITERS).map(facts_of))
        .min_by_key(|(job, input)| (*input == Input::No, *job, std::cmp::Reverse(*input)));
    (evidence.job, evidence.input) = best.unwrap_or((jobs::Standing::Unknown, Input::Unknown));
    let is_inserted = all.iter().any(|it| it.verb == Verb::Insert);
    evidence.query.get_or_insert_default().is_unused_default = writers.is_empty() && is_inserted;
}

/// Whether the node stands in a query that only checks or counts rows.
fn is_in_check<'a>(facts: &Facts<'_, 'a>, node: Node<'a>) -> bool {
    let statement = facts.tables.statement_of(node);
    statement.is_some_and(|it| it.only_counts() || facts.tables.only_checks(it))
}

/// Whether the rows that a statement writes or returns carry input.
fn row_input<'a>(facts: &Facts<'_, 'a>, statement: StatementRef<'a>) -> Input {
    let has_parameters = || {
        statement
            .values()
            .flat_map(|it| &it.terms)
            .any(Term::is_given)
    };
    // `insert into a select 1 where not exists (select * from a)` reads only to seed a table once.
    let only_seeds = || {
        statement.verb == Verb::Insert
            && statement.sources().all(|it| Some(it) == statement.target)
            && (facts.tables.outputs(statement)).all(|it| it.1.columns().next().is_none())
    };
    match (statement.string(), statement.verb) {
        _ if statement.sources().next().is_some() && !only_seeds() => Input::Yes,
        (None, Verb::Insert) if !has_parameters() && statement.routine().is_none() => Input::No,
        (None, Verb::Insert | Verb::Select) => Input::Unknown,
        (None, _) => Input::Yes,
        (Some(_), Verb::Fragment | Verb::CreateTable | Verb::Alter) => Input::Unknown,
        (Some(string), _) => {
            let runs = runs_of(facts.program, string);
            let links = runs.iter().flat_map(|it| {
                it.chain_end()
                    .chain()
                    .chain(dataflow::methods_called_on(facts.program, *it))
            });
            let given = input::of_all(facts, links.flat_map(Node::arguments).chain([string]));
            given.max(if runs.is_empty() {
                Input::Unknown
            } else {
                Input::No
            })
        }
    }
}

/// Where code near a stamp groups, joins, filters or partitions by a column of that name.
fn frame_reader<'a>(program: &Program<'a>, column: &str, near: [Node<'a>; 2]) -> Option<Node<'a>> {
    let files = near
        .iter()
        .take(if near[0].file.id == near[1].file.id {
            1
        } else {
            2
        })
        .map(|it| it.file);
    let mut mentions = files.flat_map(|file| {
        let index = file.names().iter().position(|it| **it == *column);
        file.nodes()
            .filter(move |it| Some(it.name_index()) == index && it.kind() == Kind::Text)
    });
    mentions.find(|text| {
        let mut around = text.self_and_ancestors().take(limits::NEAR_ANCESTORS);
        around.any(|part| {
            let whole = part.parent().filter(|it| it.receiver() != Some(part));
            whole.is_some_and(|it| {
                program
                    .topics(crate::ir::last_segment(it.name()))
                    .has(Topic::Grouping)
            })
        })
    })
}
