//! Values that a job's user can set.

use super::defaults::{self, Preferred};
use super::time::Time;
use super::{Facts, names};
use crate::catalog::{Fact, Role, Topic};
use crate::dataflow;
use crate::ir::{Kind, Node, Operator, last_segment};
use crate::limits;
use crate::resolve::{Program, TypeRef};

/// Whether the node is a field or a global that is filled with a setting.
pub fn is_kept_setting<'a>(program: &Program<'a>, node: Node<'a>) -> bool {
    let is_read = |it: &Node<'a>| it.chain().any(|it| program.role(it) == Some(Role::Setting));
    matches!(node.kind(), Kind::Field | Kind::Path)
        && program.values_of_place(node).iter().any(is_read)
}

/// `run(**vars(args))`, or `run(**options)` in a command that a library fills from its options.
pub fn are_spread_into<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    let holds_settings = |it: Node<'a>| {
        let is_commands = || {
            program.plays(it.root(), Role::EntryPoint)
                && (program.writes_before(it).iter()).any(|it| it.function_parameter().is_some())
        };
        is_commands()
            || program.role(it) == Some(Role::Setting)
            || program.topics(it.name()).has(Topic::Setting)
    };
    let mut spreads = call.arguments().filter(|it| it.is_keyword(""));
    spreads.any(|it| {
        it.descendants()
            .take(limits::SMALL_EXPRESSION)
            .any(holds_settings)
    })
}

/// Whether a first value of this field gives way to a setting, in an assignment or in `Config(**given)`.
pub fn is_set_later<'a>(facts: &Facts<'_, 'a>, holder: TypeRef<'a>, write: Node<'a>) -> bool {
    let program = facts.program;
    let is_filled = |call: &Node<'a>| call.arguments().any(|it| it.is_keyword(""));
    let mut others = Vec::from_iter(program.values_of_place(write).iter().copied());
    others.retain(|it| it.root() != write.root());
    defaults::preferred(facts, &others, Time::Present) == Preferred::Setting
        || names::of_type(program, &holder.item.name).has(Topic::Setting)
            && program.constructions(holder).iter().any(is_filled)
}

pub fn is_setting<'a>(program: &Program<'a>, node: Node<'a>) -> bool {
    let is_holder = node
        .parent()
        .is_some_and(|it| it.chain().nth(1) == Some(node));
    let topics = program.topics(last_segment(node.name()));
    // `Args::parse().day`
    let is_parsed = node.kind() == Kind::Call
        && topics.has(Topic::Source)
        && names::of_type(program, node.name()).has(Topic::Setting);
    // Scala's `spark.conf`
    let is_property =
        node.kind() == Kind::Method && node.arguments().len() == 0 && topics.has(Topic::Equipment);
    program.role(node) == Some(Role::Setting)
        || is_in_invocation(program, node)
        || matches!(node.kind(), Kind::Field | Kind::Text)
            && topics.has(Topic::AsOf | Topic::RunPeriod)
        || is_holder && is_parsed
        || is_holder
            && (matches!(node.kind(), Kind::Local(_) | Kind::Field | Kind::Path) || is_property)
            && (topics | names::of_its_type(program, node)).has(Topic::Setting)
}

/// Whether the node looks up a key that a literal map lacks and that nothing adds, or is the map
/// in such a lookup: `CONFIG.get("day")` after `CONFIG = {"bucket": "raw"}`.
pub fn is_absent_key<'a>(program: &Program<'a>, node: Node<'a>) -> bool {
    let lookup = match node.kind() {
        Kind::Local(_) | Kind::Path => node.later_links().next(),
        _ => Some(node),
    };
    let looks_up = |it: Node<'a>| {
        it.kind() == Kind::Index && !it.is_target()
            || it.kind() == Kind::Method
                && (program.knows(Fact::Elements, it) || program.role(it) == Some(Role::Fallback))
                && !program.knows(Fact::KeepsDefault, it)
    };
    let parts = (lookup.filter(|it| looks_up(*it))).and_then(|it| it.child(0).zip(it.child(1)));
    let Some((map, key)) = parts.filter(|it| it.1.kind() == Kind::Text) else {
        return false;
    };
    let is_other_key =
        |it: Node| !it.name().is_empty() && !it.name().eq_ignore_ascii_case(key.name());
    let lacks_key = |value: Node<'a>| {
        value.kind() == Kind::Record
            && value.name().is_empty()
            && (value.children()).all(|it| it.kind() == Kind::Named && is_other_key(it))
    };
    // Whatever else is given the map may fill it.
    let leaves_key_out = |it: &Node<'a>| match (it.assigned_value(), it.later_links().next()) {
        _ if alias_of(*it).is_some() => true,
        (Some(value), _) => lacks_key(value),
        (_, Some(link)) if link.kind() == Kind::Index && link.is_target() => {
            (link.child(1)).is_some_and(|it| it.kind() == Kind::Text && is_other_key(it))
        }
        (_, Some(link)) => looks_up(link),
        _ => it.parent().is_some_and(|it| {
            matches!(it.kind(), Kind::Template | Kind::Operator(Operator::Equal))
                || program.role(it) == Some(Role::Print)
        }),
    };
    let is_literal = || {
        let values = dataflow::values(program, map);
        !values.is_empty() && values.into_iter().all(lacks_key)
    };
    is_literal() && uses_of(program, map).is_some_and(|it| it.iter().all(leaves_key_out))
}

/// Each mention of a variable or a global, also under other names, unless there are too many.
fn uses_of<'a>(program: &Program<'a>, place: Node<'a>) -> Option<Vec<Node<'a>>> {
    let mut uses = Vec::new();
    let reached = dataflow::reachable([place], limits::LINEAGE, |name| {
        let mentions = match name.kind() {
            Kind::Local(_) => Vec::from_iter(name.occurrences()),
            _ => (program.global(name)).map_or_else(Vec::new, |it| program.global_uses(it)),
        };
        uses.extend(&mentions);
        mentions.into_iter().filter_map(alias_of).collect()
    });
    (reached.is_complete && !uses.is_empty()).then_some(uses)
}

/// The other side of `a = b`, which is also how a Python module's variable becomes a global.
fn alias_of(name: Node<'_>) -> Option<Node<'_>> {
    let assignment = name.parent().filter(|it| it.kind() == Kind::Assign)?;
    let other = assignment.children().find(|it| *it != name)?;
    matches!(other.kind(), Kind::Local(_) | Kind::Path).then_some(other)
}

/// `event["day"]` in a cloud's `def handler(event, context)`. Whoever invokes the function sets the
/// event's own keys, while its records lie in lists.
fn is_in_invocation<'a>(program: &Program<'a>, node: Node<'a>) -> bool {
    let lookup = match node.kind() {
        Kind::Local(_) => node.later_links().next().unwrap_or(node),
        _ => node,
    };
    let key = |link: Node<'a>| link.child(1).filter(|it| it.kind() == Kind::Text);
    let Some(name) = key(lookup).map(|it| program.topics(it.name())) else {
        return false;
    };
    let is_handler = || {
        let parameters = node.root().parameters().filter_map(|it| it.child(0));
        parameters.map(Node::name).eq(["event", "context"])
    };
    (lookup.chain().find(|it| key(*it).is_none())).is_some_and(|it| it.name() == "event")
        && name.has(Topic::Day | Topic::Bound | Topic::AsOf | Topic::Location)
        && !name.has(Topic::EventTime)
        && is_handler()
}

/// The arguments of a JVM's `main`, and a run's period as a scheduler gives it to a task.
pub fn is_given_to_job<'a>(facts: &Facts<'_, 'a>, node: Node<'a>) -> bool {
    let Some(root) = node.function_parameter().map(Node::root) else {
        return false;
    };
    let is_main = root.function().is_some_and(|it| it.name == "main");
    is_main && root.file.language.is_jvm()
        || facts.program.topics(node.name()).has(Topic::RunPeriod) && facts.jobs.is_task(root)
}

/// Whether settings are only ever made without this parameter, and no `copy(day = ..)` or assignment follows.
pub fn is_never_set<'a>(program: &Program<'a>, parameter: Node<'a>) -> bool {
    let name = parameter.child(0).map_or("", Node::name);
    let Some(holder) = program.owner_of(parameter.root()) else {
        return false;
    };
    let makers = program.constructions(holder);
    let sets = |it: Node<'a>| {
        it.is_keyword(name) || it.kind() == Kind::Field && it.is_target() && it.name() == name
    };
    let is_bare = |call: &Node<'a>| {
        // A parser that is handed the defaults fills them in.
        let copies = call
            .later_links()
            .take_while(|it| program.knows(Fact::Copies, *it));
        let whole = copies.last().unwrap_or(*call);
        let is_kept = whole.parent().is_some_and(|it| it.kind() == Kind::Assign);
        let mut others = call.file.nodes().filter(|it| it.root() != parameter.root());
        let given = (program.target_of(*call, parameter.root())).argument(*call, parameter);
        is_kept && given.is_none() && !others.any(sets)
    };
    !makers.is_empty() && !program.is_serialized(holder) && makers.iter().all(is_bare)
}
