//! What the present stands in for when it is a default: a setting, or a record's own time.

mod choice;
mod missing;

use super::settings::{
    are_spread_into, is_absent_key, is_given_to_job, is_kept_setting, is_never_set, is_setting,
};
use super::time::{self, Reading, Time};
use super::{Facts, branches, names, rivals};
use crate::catalog::{Fact, Role, Topic, Topics, Words};
use crate::dataflow::{self, Edge, Point, Step};
use crate::ir::{FunctionRole, Kind, Node, Operator};
use crate::limits;
use crate::resolve::{Program, Target, writes_before};
pub use choice::overrides_setting;
pub use missing::{Missing, missing};

/// Where the preferred value comes from. A later one outweighs an earlier.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Preferred {
    /// Another reading or a constant, so the present is no default at all.
    #[default]
    Nothing,
    Data,
    /// Something that the job's user sets.
    Setting,
    /// An optional argument that some caller leaves out.
    Omitted,
}

/// What is missing when a default is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Replaced {
    Field,
    /// A parameter of the function at hand, which some caller fills from data.
    Parameter,
    /// Something that may never be missing: an argument that no caller is seen to leave out, or
    /// the conversion of a number that fails only far outside the calendar.
    Unlikely,
}

pub fn replaced<'a>(program: &Program<'a>, values: &[Node<'a>], is_day: bool) -> Replaced {
    let cannot_fail = |it: &Node<'a>| {
        it.chain()
            .any(|it| program.knows(Fact::EpochConversions, it))
    };
    if values.iter().all(cannot_fail) || is_unseen_argument(program, values, is_day) {
        Replaced::Unlikely
    } else if is_own_parameter(program, values) {
        Replaced::Parameter
    } else {
        Replaced::Field
    }
}

/// What the values are that a time of this kind stands in for.
pub fn preferred<'a>(facts: &Facts<'_, 'a>, values: &[Node<'a>], time: Time) -> Preferred {
    let program = facts.program;
    let traced = values
        .iter()
        .map(|it| origin(facts, *it))
        .max()
        .unwrap_or_default();
    let name = |value: &Node<'a>| {
        unconverted(program, *value)
            .descendants()
            .take(2)
            .map(Node::name)
            .find(|it| !it.is_empty())
    };
    let own: Topics = values
        .iter()
        .filter_map(name)
        .map(|it| program.topics(it))
        .collect();
    let all: Topics = values
        .iter()
        .map(|it| names::of_object(program, *it))
        .collect();
    let is_own_time = own.has(Topic::RecordTime | Topic::EventTime | Topic::LoadTime);
    match traced {
        Preferred::Setting if own.has(Topic::EventTime) && !all.has(Topic::Setting) => {
            Preferred::Data
        }
        Preferred::Data if all.has(Topic::Request) && !is_own_time => Preferred::Setting,
        // `since.unwrap_or(now - WEEK)` starts a period.
        Preferred::Data if time == Time::Cutoff && all.has(Topic::Bound) => Preferred::Setting,
        Preferred::Data
            if time != Time::Present && !all.has(Topic::EventTime | Topic::RecordTime) =>
        {
            Preferred::Nothing
        }
        // `row.ended_at or now` closes an interval that is still open, and dates no record.
        Preferred::Data if !is_own_time && own.has(Topic::Attribute) => Preferred::Nothing,
        _ => traced,
    }
}

/// `column` in `pd.to_datetime(column)`.
fn unconverted<'a>(program: &Program<'a>, value: Node<'a>) -> Node<'a> {
    let is_function = !program.meaning(value).is_empty();
    let converts = is_function && program.role(value) == Some(Role::Convert);
    (value.arguments().next().filter(|_| converts)).unwrap_or(value)
}

fn origin<'a>(facts: &Facts<'_, 'a>, value: Node<'a>) -> Preferred {
    let program = facts.program;
    facts.origins.get(value, || {
        let mut found = Preferred::Nothing;
        // The flag tells whether the value itself is followed, and not a record that holds it.
        dataflow::reachable(
            [(Point::new(value), true)],
            limits::READING_STEPS,
            |(point, is_whole)| {
                let node = point.node;
                let is_reading = node.is_call() && time::reading(facts, node) == Reading::Yes;
                let parameter = node.function_parameter();
                let (own, earlier): (Preferred, Vec<Point>) = match node.kind() {
                    _ if is_reading || program.is_failure(node) || is_absent_key(program, node) => {
                        (Preferred::Nothing, Vec::new())
                    }
                    Kind::Operator(Operator::Add | Operator::Subtract)
                        if sets_only_length(facts, node) =>
                    {
                        (Preferred::Nothing, Vec::new())
                    }
                    _ if is_setting(program, node)
                        || is_given_to_job(facts, node)
                        || node == value && is_kept_setting(program, node) =>
                    {
                        (Preferred::Setting, Vec::new())
                    }
                    Kind::Local(_) if is_whole && is_left_out_later(program, node) => {
                        (Preferred::Omitted, Vec::new())
                    }
                    Kind::Local(_) => match parameter {
                        Some(parameter) if is_whole => (of_parameter(facts, parameter), Vec::new()),
                        Some(_) => (Preferred::Data, Vec::new()),
                        None if node.binder().is_some_and(|it| it.kind() == Kind::For) => {
                            (Preferred::Data, Vec::new())
                        }
                        None => (Preferred::Nothing, dataflow::predecessors(program, point)),
                    },
                    // A setting may name the column to take, and the value is data all the same.
                    _ if takes_part(program, node) => {
                        let is_followed = |it: &Node| it.position() == 0 || it.kind() == Kind::Text;
                        (
                            Preferred::Data,
                            Vec::from_iter(
                                node.children()
                                    .take(2)
                                    .filter(is_followed)
                                    .map(|it| point.at(it)),
                            ),
                        )
                    }
                    // A column, or a key of a record.
                    Kind::Text
                        if node != value
                            && !node.name().starts_with(|it: char| it.is_ascii_digit()) =>
                    {
                        (Preferred::Data, Vec::new())
                    }
                    // Later arguments are formats and zones, which only shape the value.
                    Kind::Call | Kind::Method => {
                        let subjects = node
                            .children()
                            .take(1 + usize::from(node.kind() == Kind::Method));
                        (
                            Preferred::Nothing,
                            subjects.map(|it| point.at(it)).collect(),
                        )
                    }
                    _ => (
                        Preferred::Nothing,
                        node.children().map(|it| point.at(it)).collect(),
                    ),
                };
                found = found.max(own);
                let is_whole =
                    is_whole && !takes_part(program, node) && !program.knows(Fact::Elements, node);
                earlier
                    .into_iter()
                    .map(|it| (it.flattened_into(it.node), is_whole))
                    .collect()
            },
        );
        found
    })
}

/// `today - timedelta(days=args.days)` is counted from the present, whatever the user sets.
fn sets_only_length<'a>(facts: &Facts<'_, 'a>, sum: Node<'a>) -> bool {
    let is_set = |it: Node<'a>| origin(facts, it) == Preferred::Setting;
    let is_sum = sum.kind() == Kind::Operator(Operator::Add);
    let mut starts = sum.children().take(1 + usize::from(is_sum));
    starts.any(|it| time::reading(facts, it) == Reading::Yes && !is_set(it))
        && sum.children().any(is_set)
}

/// Whether the values are parameters as they came, and no caller is seen to take one from a record.
fn is_unseen_argument<'a>(program: &Program<'a>, values: &[Node<'a>], is_day: bool) -> bool {
    // In `row.get("at", now)` the row is the receiver.
    let is_container = |it: &Node<'a>| {
        it.parent().is_some_and(|call| {
            call.is_call() && call.arguments().len() > 1 && !call.file.language.is_query()
        })
    };
    let given = values
        .iter()
        .filter(|it| it.kind() != Kind::Nothing && !is_container(it));
    let subjects = given.flat_map(|it| {
        it.chain()
            .find(|it| it.kind() != Kind::Method || it.arguments().len() == 0)
    });
    let origins = Vec::from_iter(subjects.flat_map(|it| dataflow::values(program, it)));
    let is_parameter = |it: &Node<'a>| {
        // A `timestamp` is a record's, while a `date` that is today by default is a run's.
        let topics = program.topics(it.name());
        it.function_parameter().is_some()
            && !topics.has(Topic::EventTime)
            && (is_day || !topics.has(Topic::RecordTime))
    };
    origins.iter().any(is_parameter)
        && origins.iter().all(|it| {
            is_parameter(it)
                || it.kind() == Kind::Nothing
                || program.role(*it) == Some(Role::Calendar)
        })
}

/// Whether one of the values is a parameter of the function at hand, or is converted from one.
fn is_own_parameter<'a>(program: &Program<'a>, values: &[Node<'a>]) -> bool {
    let is_parameter = |it: Node<'a>| {
        let mut writes = writes_before(it).into_iter().chain([it]);
        writes.any(|it| it.function_parameter().is_some()) && it.name() != "self"
    };
    values.iter().any(|&value| {
        let subject = match value.is_call() && !takes_part(program, value) {
            true => value.arguments().next(),
            false => Some(value),
        };
        subject.is_some_and(is_parameter)
    })
}

/// `row.at`, `row[column]` or `row.getString(column)`.
pub fn takes_part<'a>(program: &Program<'a>, node: Node<'a>) -> bool {
    let is_getter = || {
        node.name().starts_with("get")
            && node.arguments().len() == 1
            && program.meaning(node).is_empty()
    };
    matches!(node.kind(), Kind::Field | Kind::Index) || node.kind() == Kind::Method && is_getter()
}

/// Whether the variable is an optional parameter of a closure, or of a function that is handed on,
/// and some call of that leaves it out.
fn is_left_out_later<'a>(program: &Program<'a>, variable: Node<'a>) -> bool {
    let parameter = variable
        .binder()
        .filter(|it| it.kind() == Kind::Parameter && it.child(1).is_some());
    let Some((parameter, root)) = parameter.zip(parameter.and_then(Node::parent)) else {
        return false;
    };
    let mentions = match root.kind() {
        Kind::Closure => vec![root],
        _ => Vec::from_iter(
            program
                .callers(root)
                .iter()
                .copied()
                .filter(|it| it.kind() == Kind::Path),
        ),
    };
    let (target, mut is_left_out) = (
        Target {
            root,
            takes_object: false,
        },
        false,
    );
    for mention in mentions {
        dataflow::forward_slice(program, Point::new(mention), |_, step| match step {
            Step::Move(to, Edge::Plain | Edge::Loaded { .. }) if to.node.is_call() => {
                is_left_out |= target.argument(to.node, parameter).is_none();
                Vec::new()
            }
            Step::Move(..) => vec![step],
            Step::Use(_) => Vec::new(),
        });
    }
    is_left_out
}

fn of_parameter<'a>(facts: &Facts<'_, 'a>, parameter: Node<'a>) -> Preferred {
    let (program, root) = (facts.program, parameter.root());
    let topics = program.topics(parameter.child(0).map_or("", Node::name));
    let is_constructor = root
        .function()
        .is_some_and(|it| it.role == FunctionRole::Constructor);
    // click and typer fill a command's parameters from its options, and Prefect a flow's from its run.
    if program.plays(root, Role::EntryPoint)
        || program.plays(root, Role::Job) && topics.has(Topic::Time | Topic::Day)
    {
        return Preferred::Setting;
    }
    if is_constructor && names::of_function(program, root).has(Topic::Setting) {
        return match is_never_set(program, parameter) {
            true => Preferred::Omitted,
            false => Preferred::Setting,
        };
    }
    let is_period = topics.has(Topic::Day) && !topics.has(Topic::EventTime);
    let is_as_of = topics.has(Topic::AsOf | Topic::Bound | Topic::Clock);
    // A macro's parameter that cannot be left out stands for a column.
    let is_column =
        root.file.language.is_query() && parameter.child(1).is_none() && !topics.has(Topic::AsOf);
    let by_name = if is_as_of && !is_column {
        Preferred::Setting
    } else {
        Preferred::Data
    };
    let callers = program.callers(root);
    if is_period && facts.jobs.is_task(root) && callers.iter().any(|it| leaves_out(*it, parameter))
    {
        return Preferred::Omitted;
    }
    let calls = callers
        .iter()
        .filter(|it| it.is_call() && it.root() != root);
    let given = |call: Node<'a>| {
        let argument = program.target_of(call, root).argument(call, parameter);
        argument.filter(|it| it.kind() != Kind::Nothing)
    };
    // A module that tries its own function out, with an as-of and without, shows that it can be set.
    let is_trial = |call: Node<'a>| {
        topics.has(Topic::AsOf)
            && call.file.id == root.file.id
            && (call.function()).is_some_and(|it| it.role == FunctionRole::TopLevel)
            && (calls.clone()).any(|it| it.root() == call.root() && given(*it).is_some())
    };
    let passed = Vec::from_iter(calls.clone().map(|&call| match given(call) {
        Some(argument) => origin(facts, argument).max(by_name),
        None if are_spread_into(program, call) || is_trial(call) => Preferred::Setting,
        None => Preferred::Omitted,
    }));
    // A record's time that only some callers have is still a record's time.
    let is_optional_time = !is_period
        && topics.has(Topic::Time | Topic::EventTime)
        && parameter
            .child(1)
            .is_none_or(|it| it.kind() == Kind::Nothing);
    let is_records = !is_as_of && (passed.contains(&Preferred::Data) || is_optional_time);
    match passed.into_iter().max() {
        Some(Preferred::Omitted) if is_records => Preferred::Data,
        None if is_period && !is_column => Preferred::Setting,
        origin => origin.unwrap_or(by_name),
    }
}

/// Whether a task is scheduled without a value for its parameter, as by `load.submit()` or
/// `PythonOperator(python_callable=load)`.
fn leaves_out(mention: Node<'_>, parameter: Node<'_>) -> bool {
    let name = parameter.child(0).map_or("", Node::name);
    let may_give = |argument: Node| match (argument.kind(), argument.name()) {
        (Kind::Named, "op_args") => true,
        (Kind::Named, "op_kwargs") if argument.without_keyword().kind() != Kind::Record => true,
        (Kind::Named, _) => argument.descendants().any(|it| it.name() == name),
        _ => true,
    };
    let call = mention.ancestors().find(|it| it.kind() != Kind::Named);
    let call = call.filter(|it| it.is_call() && !mention.is_call());
    call.is_some_and(|it| {
        !it.chain_end()
            .chain()
            .flat_map(Node::arguments)
            .any(may_give)
    })
}

/// Whether a helper returns `value` only when it cannot use a setting that `call` gives it, as in
/// `parse_or(args.day, today)`.
pub fn is_helpers_default<'a>(facts: &Facts<'_, 'a>, value: Node<'a>, call: Node<'a>) -> bool {
    let (program, root) = (facts.program, value.root());
    let is_given_setting = |variable: Node<'a>| {
        let writes = program.writes_before(variable);
        let parameters = writes.iter().filter_map(|it| it.function_parameter());
        let mut arguments =
            parameters.filter_map(|it| program.target_of(call, root).argument(call, it));
        arguments.any(|it| origin(facts, it) == Preferred::Setting)
    };
    if value.variable().is_none() || !call.is_call() {
        return false;
    }
    let others = rivals::of(program, value, root, Edge::Result);
    let mut subjects = others.into_iter().filter_map(rivals::converted_variable);
    let is_in_handler = value
        .ancestors()
        .any(|it| it.kind() == Kind::Arm && it.parent().is_some_and(|it| it.kind() == Kind::Try));
    subjects.any(|subject| {
        is_given_setting(subject)
            && (is_in_handler
                || branches::is_left_out(facts, value, &|it| it.is_same_place(subject)))
    })
}

/// Whether a loop replaces the variable by a setting, as one over a program's arguments does.
pub fn is_set_in_loop<'a>(facts: &Facts<'_, 'a>, target: Node<'a>) -> bool {
    target.variable().is_some()
        && (rivals::other_writes(target, true).into_iter())
            .any(|it| origin(facts, it) == Preferred::Setting)
}

/// Whether this year is put beside a month and a day from the input: `date(now.year, month, day)`.
pub fn completes_date<'a>(facts: &Facts<'_, 'a>, year: Node<'a>, call: Node<'a>) -> bool {
    let program = facts.program;
    let month = call.arguments().nth(1).filter(|it| it.variable().is_some());
    call.arguments().next() == Some(year)
        && call.arguments().len() >= 3
        && Words::Year.occur_in(year.name())
        && names::of_callee(program, call).has(Topic::Instant | Topic::Time)
        && month.is_some_and(|it| time::reading(facts, it) == Reading::No)
}
