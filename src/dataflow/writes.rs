//! One step forwards from a write: who sees a variable, a field or a container afterwards.

use super::backward::calls_of;
use super::{Edge, Point, Slot, Step, Use, definitions, reachable};
use crate::catalog::{Fact, Role};
use crate::ir::{FunctionRole, Kind, Node, last_segment};
use crate::limits;
use crate::resolve::{Program, TypeRef};

pub fn after_write<'a>(program: &Program<'a>, point: Point<'a>) -> Vec<Step<'a>> {
    let place = point.node;
    let unpacked = |point: Point<'a>, part| Step::Move(point.written_to(part), Edge::Plain);
    match place.kind() {
        Kind::Local(_) => variable(program, point),
        Kind::Field | Kind::Path => field_or_global(program, point),
        Kind::Index => {
            // In `frame.loc[rows, "day"]` the column comes last.
            let last = |it: Node<'a>| it.last_child().filter(|_| it.kind() == Kind::Tuple);
            let key = place.child(1).map(|it| last(it).unwrap_or(it));
            let key = key.filter(|it| it.kind() == Kind::Text);
            let (stored, edge) = under_key(point, key.map(Node::name));
            Vec::from_iter(
                place
                    .child(0)
                    .map(|it| Step::Move(stored.written_to(it), edge)),
            )
        }
        // The guard of a lock, an entry of a map, or another reference that a method lends.
        Kind::Method | Kind::Propagate => {
            Vec::from_iter(place.child(0).map(|it| unpacked(point, it)))
        }
        _ if !place.is_target() => vec![Step::Use(Use::Escaped)],
        Kind::Tuple => Vec::from_iter(match point.path.outermost() {
            Some(Slot::Position(at)) => place.child(at).map(|it| unpacked(point.taken_out(), it)),
            // An element of a map is a key and a value, and most often the value was stored.
            _ => place.last_child().map(|it| unpacked(point, it)),
        }),
        Kind::Record => (place.children())
            .filter(|it| point.path.outermost() == Some(Slot::Key(it.name())))
            .map(|it| unpacked(point.taken_out(), it))
            .collect(),
        Kind::Call if program.is_failure(place) => Vec::new(),
        // Each part of `val Array(year, month) = parts` may be the value, unlike those of a variant.
        Kind::Call if place.children().len() > 1 && !program.knows(Fact::Sequences, place) => {
            Vec::new()
        }
        Kind::Opaque if place.children().len() == 0 => vec![Step::Use(Use::Dropped)],
        _ => place.children().map(|it| unpacked(point, it)).collect(),
    }
}

/// The value as it is put into a container, and the edge that takes it there.
pub fn under_key<'a>(point: Point<'a>, key: Option<&'a str>) -> (Point<'a>, Edge<'a>) {
    match key {
        Some(name) => (
            point.within(Slot::Key(name)),
            Edge::Wrapped { key, holder: None },
        ),
        None => (point, Edge::Stored),
    }
}

fn variable<'a>(program: &Program<'a>, point: Point<'a>) -> Vec<Step<'a>> {
    let write = point.node;
    let reads = program.reads_after(write);
    let mut steps = Vec::from_iter(
        reads
            .iter()
            .map(|it| Step::Move(point.at(*it), Edge::Plain)),
    );
    if !write.is_target() {
        let declarations = program.writes_before(write);
        steps.extend(
            declarations
                .iter()
                .flat_map(|it| aliases(program, point, *it)),
        );
    } else if steps.is_empty() {
        // A parameter that is assigned and never read again is a reference to the caller's place.
        let first = write.occurrences().next().filter(|it| *it != write);
        let parameter =
            first.filter(|it| it.binder().is_some_and(|it| it.kind() == Kind::Parameter));
        steps.extend(
            parameter
                .into_iter()
                .flat_map(|it| aliases(program, point, it)),
        );
    }
    let by_name = program.reads_by_name(write).into_iter();
    steps.extend(by_name.map(|it| Step::Move(point.at(it), Edge::Plain)));
    if steps.is_empty() {
        steps.push(Step::Use(Use::Dropped));
    }
    steps
}

/// The other places that see a change to the object which `declaration` gave its variable.
fn aliases<'a>(program: &Program<'a>, point: Point<'a>, declaration: Node<'a>) -> Vec<Step<'a>> {
    let Some((binder, around)) = declaration.binder().and_then(|it| Some((it, it.parent()?)))
    else {
        return Vec::new();
    };
    let owner = match (binder.kind(), around.kind()) {
        (Kind::Parameter, Kind::Closure) => around.parent().and_then(Node::receiver),
        (Kind::Parameter, _) => return callers_arguments(program, point, binder),
        (Kind::Arm, Kind::Match) => around.child(0),
        _ => binder.child(1),
    };
    let lends = |it: &Node<'a>| {
        it.kind() != Kind::Method
            || program.knows(Fact::Elements, *it)
            || program.knows(Fact::KeepType, *it) && !program.knows(Fact::Copies, *it)
            || binder.kind() == Kind::For
    };
    let is_place = |it: &Node| matches!(it.kind(), Kind::Local(_) | Kind::Field | Kind::Path);
    let place = owner.and_then(|it| it.chain().take_while(lends).find(is_place));
    // After `dates = settings["dates"]`, a change to `dates` leaves the other keys alone.
    let links = (owner.into_iter().flat_map(Node::chain)).take_while(|it| Some(*it) != place);
    let keys = links.filter_map(|it| it.child(1).filter(|it| it.kind() == Kind::Text));
    let inside = keys.fold(point, |point, it| point.within(Slot::Key(it.name())));
    Vec::from_iter(place.map(|it| Step::Move(inside.written_to(it), Edge::Stored)))
}

/// The arguments that see a change to the object which a parameter was given.
fn callers_arguments<'a>(
    program: &Program<'a>,
    point: Point<'a>,
    parameter: Node<'a>,
) -> Vec<Step<'a>> {
    let root = parameter.root();
    let is_object = parameter.is_receiver_parameter();
    if is_object
        && root
            .function()
            .is_some_and(|it| it.role == FunctionRole::Constructor)
    {
        return vec![Step::Move(point.at(root), Edge::Result)];
    }
    let outside = calls_of(program, point, root);
    let argument = |at: &Point<'a>| {
        let place = program
            .target_of(at.node, root)
            .argument(at.node, parameter)?;
        let place = place.without_keyword();
        Some(Step::Move(at.written_to(place), Edge::Returned))
    };
    let mut steps = Vec::from_iter(outside.iter().filter_map(argument));
    if steps.is_empty() {
        steps.push(Step::Use(Use::Escaped));
        // The unseen caller passes the same container again.
        let again = parameter
            .child(0)
            .filter(|_| !is_object && point.path.is_empty());
        steps.extend(again.map(|it| {
            Step::Move(
                point.written_to(it),
                Edge::Loaded {
                    name: it.name(),
                    holder: None,
                },
            )
        }));
    }
    steps
}

fn field_or_global<'a>(program: &Program<'a>, point: Point<'a>) -> Vec<Step<'a>> {
    let place = point.node;
    let name = last_segment(place.name());
    if let Some(global) = program.global(place) {
        let uses = program.global_uses(global).into_iter();
        let reads = uses.filter(|it| !it.is_target() && *it != place);
        let edge = Edge::Loaded { name, holder: None };
        return Vec::from_iter(reads.map(|it| Step::Move(point.in_any_call().at(it), edge)));
    }
    let holder = program.field_holders(place).first().copied();
    let mut steps = holder.map_or_else(Vec::new, |it| loads(program, point, it, name));
    let slot = holder.map_or(Slot::Key(name), |_| Slot::Field(name));
    let edge = Edge::Wrapped {
        key: Some(name),
        holder,
    };
    match place.child(0) {
        Some(object) => steps.push(Step::Move(point.within(slot).written_to(object), edge)),
        None if steps.is_empty() => steps.push(Step::Use(Use::Escaped)),
        None => {}
    }
    steps
}

/// The reads of a field, in any object of its type.
pub fn loads<'a>(
    program: &Program<'a>,
    point: Point<'a>,
    holder: TypeRef<'a>,
    name: &'a str,
) -> Vec<Step<'a>> {
    let point = point.in_any_call();
    let edge = Edge::Loaded {
        name,
        holder: Some(holder),
    };
    let load = |&read: &Node<'a>| match read.kind() {
        Kind::Named => Step::Move(point.written_to(read), edge),
        _ => Step::Move(point.at(read), edge),
    };
    let reads = program.field_reads(holder, name);
    let called = reads
        .iter()
        .filter(|it| !is_in_uncalled_getter(program, **it));
    called.map(load).collect()
}

pub fn is_field_read<'a>(program: &Program<'a>, holder: TypeRef<'a>, name: &'a str) -> bool {
    let is_added_to = |read: Node<'a>| {
        (read.parent())
            .is_some_and(|it| it.receiver() == Some(read) && program.role(it) == Some(Role::Store))
    };
    (program.field_reads(holder, name).iter())
        .any(|it| !is_in_uncalled_getter(program, *it) && !is_added_to(*it))
}

/// A method that only returns a field, and that nothing calls, does not show what it is for.
fn is_in_uncalled_getter<'a>(program: &Program<'a>, read: Node<'a>) -> bool {
    use Kind::{Block, Function, Return, Statements};
    (read.ancestors()).all(|it| matches!(it.kind(), Return | Block | Statements | Function(_)))
        && program.callers(read.root()).is_empty()
}

/// The calls that made the channel which `sender` writes to.
pub fn channels_of<'a>(program: &Program<'a>, sender: Node<'a>) -> Vec<Node<'a>> {
    let mut channels = Vec::new();
    reachable([Point::new(sender)], limits::LINEAGE, |point| {
        let node = point.node;
        let pair =
            (node.binder().filter(|it| it.kind() == Kind::Assign)).and_then(|it| it.child(1));
        channels.extend(pair.filter(|it| program.plays(*it, Role::Channel)));
        let mut earlier = definitions(program, point);
        if program.knows(Fact::KeepType, node) || program.knows(Fact::Wrappers, node) {
            earlier.extend(node.child(0).map(|it| point.at(it)));
        }
        earlier
    });
    channels
}
