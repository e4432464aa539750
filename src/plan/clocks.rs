//! The limits that code and SQL count from the present, whether `check` reports them or not.

use std::collections::BTreeMap;

use super::{Extent, Found, Site, conditions, site};
use crate::catalog::horizons::{CountedFrom, Kind, Loses};
use crate::catalog::{Level, Lint, Reason, Topic, snake_case};
use crate::dataflow::{self, Point};
use crate::facts::Facts;
use crate::facts::actions::Action;
use crate::facts::evidence::End;
use crate::facts::lengths::{DAY, WORDS};
use crate::facts::selections::{Kept, tests_for_old};
use crate::facts::tables::{self, Standing};
use crate::facts::time::Time;
use crate::facts::trace::StepKind;
use crate::ir::{self, Node, Operator};
use crate::rules::{Effect, Judged};

/// Which side of a limit a test lets through.
#[derive(Clone, Copy, PartialEq)]
enum Passes {
    New,
    Old,
    Unclear,
}

/// One cutoff may be used in several places. Its flows are merged into one horizon, which takes its
/// wording from the flow that is most certain to lose days.
pub fn find<'a>(facts: &Facts<'_, 'a>, flows: &[Judged<'a>]) -> Vec<Found<'a>> {
    let mut by_span: BTreeMap<_, Vec<Found>> = BTreeMap::new();
    for flow in flows {
        let Some(found) = of_flow(facts, flow) else {
            continue;
        };
        by_span
            .entry((found.at, flow.offset, flow.later_offset))
            .or_default()
            .push(found);
    }
    let merged = by_span.into_values().filter_map(|mut ends| {
        ends.sort_by_key(|it| (it.loses, it.from));
        ends.into_iter().reduce(|mut first, other| {
            let is_new = |it: &(Site, &str)| first.trace.iter().all(|known| known.0 != it.0);
            let also = Vec::from_iter(other.trace.into_iter().filter(is_new).chain(other.also));
            first.also.extend(also);
            first.nodes.extend(other.nodes);
            first
        })
    });
    merged.collect()
}

fn of_flow<'a>(facts: &Facts<'_, 'a>, flow: &Judged<'a>) -> Option<Found<'a>> {
    let it = &flow.evidence;
    let is_moved = flow.offset.is_some() || it.time == Time::Cutoff;
    if it.script != Standing::Live || it.is_retired {
        return None;
    }
    if !is_moved {
        return from_today(facts, flow);
    }
    let is_option = it.end == End::Harmless(Reason::Entry) && it.time == Time::Cutoff;
    let is_lost = it.end == End::Lost && it.time == Time::Cutoff && it.is_calendar;
    // `check` may clear a period's start because it is named like telemetry, but the start still
    // limits which days are read.
    let starts_period = it.time == Time::Cutoff && it.is_calendar && !it.is_on_clock();
    let harm = flow
        .verdict
        .harm
        .filter(|it| it.is_seen || starts_period || flow.verdict.level().is_some());
    let is_named_expiry = it.labels.has(Topic::Expiry);
    let effect = match harm.map(|it| (it.effect, it.lint)) {
        Some((
            effect @ (Effect::Evicts | Effect::Refreshes | Effect::Bounds | Effect::Selects),
            _,
        )) => effect,
        Some((_, Lint::Timer)) if is_named_expiry => Effect::Evicts,
        Some((Effect::Written, _)) if it.is_on_data() => Effect::Selects,
        _ if is_option || is_lost => Effect::Bounds,
        _ if is_named_expiry && it.is_on_clock() && it.end == End::Lost => Effect::Evicts,
        _ => return None,
    };
    // A zero stands for a length that is missing, and is no limit.
    let length = facts.lengths.of_flow(flow).filter(|it| it.number != 0.0);
    let is_negative = length.as_ref().is_some_and(|it| it.number < 0.0);
    let operation = flow.offset.and_then(Node::parent);
    let is_sum =
        |it: Node| it.kind() == ir::Kind::Operator(Operator::Add) || it.name().starts_with("plus");
    // In `now + 1 day - 1 second` the time ends up ahead of the present.
    let adds = operation
        .is_some_and(|it| is_sum(it) && length.is_some() || it.child(0).is_some_and(is_sum));
    let is_back = matches!(it.time, Time::Cutoff | Time::Age) && !adds || is_negative;
    // Each caller of a macro or a helper may pass another length, so the horizon is placed at the
    // call rather than at the shared arithmetic.
    let is_shared = flow.entry.file.language.is_query()
        || flow.steps[0].node != flow.entry && facts.lengths.call_around(flow).is_some();
    let at = site(operation.filter(|_| !is_shared).unwrap_or(flow.entry));
    let mut found = match effect {
        Effect::Evicts | Effect::Refreshes => expiry(facts, flow, at, effect, is_back)?,
        _ if is_back => look_back(facts, flow, at)?,
        _ => return None,
    };
    let is_seen = harm.is_some_and(|it| it.is_seen)
        && flow.verdict.level().is_some_and(|it| it <= Level::Warning);
    // A field that starts as the present is usually given a record's own time later.
    let is_through_field = it.is_loaded && (it.is_linked_by_type || !flow.is_error_unscored());
    if !is_seen || is_through_field || it.is_only_shown {
        found.loses = found.loses.max(Loses::Perhaps);
    }
    if found.kind == Kind::LookBack && may_not_limit(facts, flow) {
        found.loses = found.loses.max(Loses::Perhaps);
    }
    // `date_diff(current_date, day, month)` counts the starts of months that lie between.
    let counts_starts = it.time == Time::Age && it.query.is_some();
    let unit = (length.as_ref().and_then(|it| it.unit)).filter(|it| counts_starts && *it > DAY);
    found.rounding = conditions::rounding(facts, flow.entry).or(unit);
    if is_option {
        found.message = "by default, the period starts {length} before the run".into();
        found.help = "give the option the first day of the backfill".into();
        found.also.extend(
            uses_of_option(facts, flow.end).map(|it| (site(it), "the option is used here")),
        );
    }
    found.extent = Extent::of(length);
    found.nodes = vec![flow.entry, flow.end];
    found
        .trace
        .extend(flow.steps.iter().map(|step| match step.kind {
            StepKind::Read => (site(step.node), "the clock is read here"),
            StepKind::Compared => (site(step.node), "it is tested here"),
            _ => (site(step.node), "it passes through here"),
        }));
    found
        .trace
        .push((site_in_chain(flow.end), "it takes effect here"));
    found
        .trace
        .extend(flow.offset.map(|it| (site(it), "it is moved by this")));
    found
        .also
        .extend(bound_conditions(flow).map(|it| (it, "it is a parameter of this condition")));
    Some(found)
}

/// A filter that starts at the present itself, and so has no length: `day >= current_date` or
/// `day >= date_trunc('year', current_date)`.
fn from_today<'a>(facts: &Facts<'_, 'a>, flow: &Judged<'a>) -> Option<Found<'a>> {
    let it = &flow.evidence;
    let column = conditions::bounded_column(flow.entry).filter(|_| {
        it.end == End::Predicate && it.time == Time::Present && flow.lint() == Some(Lint::Filter)
    })?;
    let rounding = conditions::rounding(facts, flow.entry);
    let message = match rounding {
        Some(_) => format!("only rows whose `{column}` lies in the present period are kept"),
        None => format!("only rows whose `{column}` is not before the run are kept"),
    };
    let help = "count from the day that is being backfilled and not from the clock";
    // `valid_to >= current_date` keeps old rows that have not ended.
    let is_certain = !facts.program.topics(column).has(Topic::Attribute)
        && !may_not_limit(facts, flow)
        && !is_in_case(facts, flow)
        && passes(facts, flow) == Passes::New;
    let from = counted_from(facts, flow);
    Some(Found {
        loses: if is_certain {
            Loses::Yes
        } else {
            Loses::Perhaps
        },
        extent: Extent::None,
        rounding,
        nodes: vec![flow.entry, flow.end],
        ..Found::new(Kind::LookBack, from, site(flow.entry), &message, help)
    })
}

/// Whether the cutoff may serve another purpose than to bound the oldest data that a job reads.
fn may_not_limit<'a>(facts: &Facts<'_, 'a>, flow: &Judged<'a>) -> bool {
    let it = &flow.evidence;
    // `today.replace(day=1) - timedelta(days=1)` names the month before.
    let moved = flow
        .offset
        .and_then(Node::parent)
        .and_then(|it| it.child(0));
    let values = moved
        .into_iter()
        .flat_map(|it| dataflow::values(facts.program, it));
    let is_rounded = values.flat_map(Node::chain).any(|it| {
        it.is_call() && it.name() == "replace" && it.arguments().any(|it| it.is_keyword("day"))
    });
    // `~col("day").contains(day)` leaves one day out.
    let is_negation = |it: Node| it.kind() == ir::Kind::Operator(Operator::Not);
    let leaves_one_out = tests_for_old(flow).is_none()
        && flow.end.is_call()
        && flow.end.arguments().any(is_negation);
    !flow.is_error_unscored()
        || leaves_one_out
        || it.stands_in
        || it.guarded.is_loop
        || is_rounded
        || it.query.is_some() && conditions::is_indirect(facts, flow)
}

/// A method call's span covers the whole chain before it, so this points at its first argument.
fn site_in_chain(node: Node) -> Site {
    site(
        node.child(1)
            .filter(|_| node.kind() == ir::Kind::Method)
            .unwrap_or(node),
    )
}

fn look_back<'a>(facts: &Facts<'_, 'a>, flow: &Judged<'a>, at: Site) -> Option<Found<'a>> {
    let it = &flow.evidence;
    let passes = passes(facts, flow);
    let deletes = facts
        .tables
        .statement_of(flow.end)
        .is_some_and(|it| it.verb == tables::Verb::Delete);
    if passes == Passes::Old || deletes {
        return None;
    }
    let rows = flow
        .table
        .map_or("records".to_owned(), |it| format!("rows of `{it}`"));
    let by = flow
        .compared_column
        .map_or(String::new(), |it| format!(" by `{it}`"));
    let is_filter = matches!(
        it.end,
        End::Bound | End::Predicate | End::Guard | End::UnknownQuery
    ) && !is_in_case(facts, flow);
    // dbt's `incremental_predicates` limit the stored rows that a merge compares with.
    let entry = conditions::line_before(facts, flow.entry);
    if [entry, facts.lengths.text(flow.entry), &by]
        .iter()
        .any(|it| it.contains("DBT_INTERNAL_DEST"))
    {
        let message = "a merge matches only stored rows no older than {length}, so older ones are added twice";
        let help = "backfill with `dbt run --full-refresh`";
        return Some(Found {
            loses: Loses::Perhaps,
            ..Found::new(Kind::LookBack, CountedFrom::Record, at, message, help)
        });
    }
    let (kind, message) = match it.end {
        End::Guard if it.guarded.does(Action::Reject) => (
            Kind::TooOld,
            format!("{rows} older than {{length}} are rejected"),
        ),
        End::Guard | End::Predicate if is_filter => (
            Kind::LookBack,
            format!("only {rows} of the last {{length}}{by} are kept"),
        ),
        _ if is_filter => (
            Kind::LookBack,
            format!("only {rows} of the last {{length}}{by} are read"),
        ),
        _ if it.is_on_data() => (
            Kind::LookBack,
            "a value depends on whether a record is older than {length}".to_owned(),
        ),
        _ => (
            Kind::LookBack,
            "a period starts {length} before the run".to_owned(),
        ),
    };
    let help = match tables::is_incremental(flow.entry) {
        true => "only an incremental run has this limit; backfill with `dbt run --full-refresh`",
        false => {
            "count from the day that is being backfilled and not from the clock, or lengthen the limit for the backfill"
        }
    };
    let message = message.replace("of the last {length}", "no older than {length}");
    Some(Found {
        loses: if is_filter && passes == Passes::New {
            Loses::Yes
        } else {
            Loses::Perhaps
        },
        ..Found::new(kind, counted_from(facts, flow), at, &message, help)
    })
}

/// Whether a query tests the cutoff in `CASE WHEN`, `IF(...)` or `FILTER`. Such a test changes a
/// value and drops no row.
fn is_in_case<'a>(facts: &Facts<'_, 'a>, flow: &Judged<'a>) -> bool {
    let Some(statement) = facts.tables.statement_of(flow.entry) else {
        return false;
    };
    let (start, end) = (statement.outline.span.start, flow.entry.span().start);
    let before = facts
        .lengths
        .text_at(flow.entry.file.id, ir::Span { start, end });
    let words = before.rsplit(|it: char| !it.is_alphanumeric() && it != '_');
    let mut words = words
        .filter(|it| !it.is_empty())
        .map(str::to_ascii_lowercase);
    let clause =
        words.find(|it| ["when", "select", "where", "on", "having", "qualify"].contains(&&**it));
    clause.is_some_and(|it| it == "when" || it == "select")
        || words.next().is_some_and(|it| it == "filter")
}

fn expiry<'a>(
    facts: &Facts<'_, 'a>,
    flow: &Judged<'a>,
    at: Site,
    effect: Effect,
    is_back: bool,
) -> Option<Found<'a>> {
    let it = &flow.evidence;
    let is_stored =
        it.query.is_some() || it.is_output() || matches!(it.end, End::Bound | End::UnknownQuery);
    let kind = if is_stored {
        Kind::Retention
    } else {
        Kind::State
    };
    let rows = flow
        .table
        .map_or("entries".to_owned(), |it| format!("rows of `{it}`"));
    let from = match is_back && it.is_calendar && !it.is_on_clock() {
        true => counted_from(facts, flow),
        false => CountedFrom::Write,
    };
    // `delete from visits where day >= current_date - 3` makes room for a reload.
    if it.query.is_some()
        && is_back
        && tests_for_old(flow).map_or(it.kept == Kept::Recent, |it| !it.1)
    {
        return None;
    }
    let (message, help, loses) = match (effect, from) {
        (Effect::Refreshes, _) => (
            "a cached value is loaded again after {length}".to_owned(),
            "no day is lost, but the backfill sees today's value",
            Loses::No,
        ),
        (_, CountedFrom::Record) => (
            format!("{rows} older than {{length}} are deleted"),
            "pause the deletion or lengthen it for as long as the old days are needed",
            if is_stored {
                Loses::Yes
            } else {
                Loses::Perhaps
            },
        ),
        _ => (
            format!("{rows} expire {{length}} after they were written"),
            "a fast backfill expires less than the live run did, and older input may be gone already",
            Loses::Yes,
        ),
    };
    Some(Found {
        loses,
        subjects: Vec::from_iter(flow.table.map(str::to_owned)),
        ..Found::new(kind, from, at, &message, help)
    })
}

/// A limit on `loaded_at` or on a file's modification time is counted from the write.
fn counted_from<'a>(facts: &Facts<'_, 'a>, flow: &Judged<'a>) -> CountedFrom {
    let compared = flow
        .compared_column
        .or(flow.counterpart.map(|it| facts.lengths.text(it)));
    let name = snake_case(compared.unwrap_or_default());
    match WORDS.load_times.iter().any(|it| name.contains(it)) {
        true => CountedFrom::Write,
        false => CountedFrom::Record,
    }
}

/// Unlike `Kept`, this counts a failure as a loss, and does not take a branch that does something
/// with old records for one that keeps them: it may as well report them.
fn passes<'a>(facts: &Facts<'_, 'a>, flow: &Judged<'a>) -> Passes {
    let it = &flow.evidence;
    let Some((test, mut is_old)) = tests_for_old(flow) else {
        let name = snake_case(flow.name.unwrap_or_default());
        let is_end = name
            .split('_')
            .any(|word| WORDS.ends.iter().any(|it| it == word));
        let is_parameter =
            it.query.is_some() && flow.compared_column.is_some() && it.decision.is_none();
        return match (is_parameter, it.kept == Kept::Recent) {
            (_, true) => Passes::New,
            _ if is_end => Passes::Old,
            (true, false) => Passes::Unclear,
            (false, false) => Passes::New,
        };
    };
    let mut is_alone = true;
    for whole in test.ancestors() {
        match whole.kind() {
            ir::Kind::Operator(Operator::Not) => is_old = !is_old,
            ir::Kind::Operator(Operator::Or) => is_alone = false,
            ir::Kind::Operator(_) | ir::Kind::Opaque | ir::Kind::Closure | ir::Kind::Block => {}
            ir::Kind::Branch
                if it.query.is_none() && whole.child(0).is_some_and(|it| test.is_within(it)) =>
            {
                return match (
                    is_old,
                    whole.child(1).is_some_and(|it| exits_early(facts, it)),
                ) {
                    (true, true) => Passes::New,
                    (false, true) => Passes::Old,
                    (false, false) if is_alone => Passes::New,
                    _ => Passes::Unclear,
                };
            }
            _ => break,
        }
    }
    let removes = ["not", "remove", "drop"]
        .iter()
        .any(|word| snake_case(flow.end.name()).contains(word));
    match (is_old != (removes && it.end == End::Predicate), it.end) {
        (true, End::Bound | End::Predicate) => Passes::Old,
        (true, End::Guard) if it.guarded.drops() => Passes::New,
        (false, _) if is_alone => Passes::New,
        _ => Passes::Unclear,
    }
}

/// Whether a block ends by skipping, failing or returning nothing.
fn exits_early<'a>(facts: &Facts<'_, 'a>, block: Node<'a>) -> bool {
    let is_block = |it: &Node| matches!(it.kind(), ir::Kind::Block | ir::Kind::Statements);
    let path = std::iter::successors(Some(block), |it| Some(*it).filter(is_block)?.last_child());
    let is_nothing = |it: Node<'a>| {
        matches!(it.kind(), ir::Kind::Nothing | ir::Kind::Boolean(false))
            || facts.program.is_failure(it)
    };
    path.last().is_some_and(|last| match last.kind() {
        ir::Kind::Continue | ir::Kind::Break | ir::Kind::Throw => true,
        ir::Kind::Return => last.child(0).is_none_or(is_nothing),
        _ => false,
    })
}

/// The conditions, in the function where a flow ends, that compare its column with a parameter.
fn bound_conditions<'a>(flow: &Judged<'a>) -> impl Iterator<Item = Site> + use<'a> {
    let (file, function, column) = (flow.end.file, flow.end.root().span(), flow.compared_column);
    let conditions = file.sql.queries.iter().flat_map(|it| &it.conditions);
    let sides = conditions.flat_map(|it| [(&it.low, &it.high), (&it.high, &it.low)]);
    let bound = sides.filter(move |(value, other)| {
        function.contains(value.span)
            && value.terms.iter().any(|it| it.is_parameter())
            && other.columns().any(|it| Some(&*it.name) == column)
    });
    bound.map(move |it| (file.id, it.0.span))
}

/// Where the option that is declared around a node is compared, or joined into a string.
fn uses_of_option<'a>(
    facts: &Facts<'_, 'a>,
    node: Node<'a>,
) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let around = node
        .self_and_ancestors()
        .take(crate::limits::NEAR_ANCESTORS);
    let texts = around.filter(|it| it.is_call()).flat_map(Node::arguments);
    let mut texts = texts.filter(|it| it.kind() == ir::Kind::Text && !it.name().contains(' '));
    let name = texts
        .next()
        .map(|it| snake_case(it.name()))
        .filter(|it| !it.is_empty());
    let named = node.file.nodes().filter(|it| {
        matches!(it.kind(), ir::Kind::Local(_) | ir::Kind::Field)
            && name
                .as_ref()
                .is_some_and(|name| snake_case(it.name()) == *name)
    });
    let reached = named.flat_map(|it| {
        dataflow::forward_slice(facts.program, Point::new(it), |_, step| vec![step]).0
    });
    let is_use = |it: &Node| {
        it.parent().is_some_and(|it| {
            it.is_ordering() || it.kind() == ir::Kind::Template || it.name() == "format"
        })
    };
    Vec::from_iter(reached.map(|it| it.node).filter(is_use)).into_iter()
}
