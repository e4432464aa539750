//! One step forwards: what the code around an expression does with its value.

use super::{Point, Slot, values, writes};
use crate::catalog::{Fact, Role};
use crate::ir::{Kind, Node};
use crate::resolve::{Program, Target, TypeRef};

#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// The same value is at another point.
    Move(Point<'a>, Edge<'a>),
    /// Something is done with it that each analysis must interpret for itself.
    Use(Use<'a>),
}

/// How a value moves.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge<'a> {
    /// To the expression around it, or to a read of its variable.
    Plain,
    /// It is one of the values that a choice or a fallback may give.
    Chosen,
    /// To the target of an assignment.
    Assigned,
    /// To a parameter, as its default.
    Defaulted,
    /// To the pattern of a loop, a test or an arm.
    Unpacked,
    /// Into a record, a tuple or an object, under a key if it has one.
    Wrapped {
        key: Option<&'a str>,
        holder: Option<TypeRef<'a>>,
    },
    /// Into a container.
    Stored,
    /// From a field or a global to one of its reads.
    Loaded {
        name: &'a str,
        holder: Option<TypeRef<'a>>,
    },
    /// To a parameter of the function that this call runs.
    Passed(Node<'a>),
    /// To the root of its function, as the result.
    Result,
    /// Back to the call that passed it in.
    Returned,
    /// To a caller of the function that it was made in.
    ReturnedToAny,
    /// Through a channel, by this call.
    Sent(Node<'a>),
}

/// What is done with a value, with the node that does it.
#[derive(Clone, Copy, PartialEq)]
pub enum Use<'a> {
    /// Nothing takes it.
    Dropped,
    Thrown,
    /// It is the condition or subject of a `Branch`, `While`, `Match` or `Test`, the guard of an
    /// `Arm`, or what a `For` iterates over.
    Condition(Node<'a>),
    Operand(Node<'a>),
    Interpolated(Node<'a>),
    /// It is the key of an `Index`.
    Key(Node<'a>),
    /// It is given to a call whose body is out of sight.
    Library(Node<'a>),
    /// It is the result of a function that nothing is seen to call.
    Returned,
    /// It is yielded by such a function.
    Yielded(Node<'a>),
    /// It is put into something that belongs to code out of sight.
    Escaped,
}

pub fn successors<'a>(program: &Program<'a>, point: Point<'a>) -> Vec<Step<'a>> {
    if point.is_write {
        return writes::after_write(program, point);
    }
    let node = point.node;
    let Some(parent) = node.parent() else {
        return to_callers(program, point);
    };
    let is_first = parent.child(0) == Some(node);
    let is_last = parent.last_child() == Some(node);
    let moved = |edge| vec![Step::Move(point.at(parent), edge)];
    let used = |how| vec![Step::Use(how)];
    let bound =
        |target: Option<Node<'a>>, edge| target.map(|it| Step::Move(point.written_to(it), edge));
    let tested = |patterns: &mut dyn Iterator<Item = Node<'a>>| {
        let unpacked = patterns.filter_map(|it| bound(it.child(0), Edge::Unpacked));
        Vec::from_iter(unpacked.chain([Step::Use(Use::Condition(parent))]))
    };
    match parent.kind() {
        Kind::Block if is_last => moved(Edge::Plain),
        Kind::Branch | Kind::While if is_first => used(Use::Condition(parent)),
        Kind::Match if is_first => tested(&mut parent.children().skip(1)),
        Kind::Test => tested(&mut [parent].into_iter()),
        Kind::Arm | Kind::For if !is_last => tested(&mut [parent].into_iter()),
        Kind::Statements if works_in_place(program, node) => {
            Vec::from_iter(bound(node.receiver(), Edge::Stored))
        }
        Kind::Block | Kind::Statements | Kind::For | Kind::While => used(Use::Dropped),
        Kind::Function(_) => moved(Edge::Result),
        Kind::Yield if program.callers(parent.root()).is_empty() => used(Use::Yielded(parent)),
        Kind::Yield => vec![Step::Move(point.at(parent.root()), Edge::Result)],
        Kind::Return => match parent.ancestors().find(|it| it.kind() == Kind::Closure) {
            Some(closure) => vec![Step::Move(point.at(closure), Edge::Plain)],
            None => vec![Step::Move(point.at(parent.root()), Edge::Result)],
        },
        Kind::Throw => used(Use::Thrown),
        Kind::Break => {
            let repeated = parent.ancestors().find(|it| it.kind() == Kind::While);
            Vec::from_iter(repeated.map(|it| Step::Move(point.at(it), Edge::Plain)))
        }
        Kind::Parameter => Vec::from_iter(bound(parent.child(0), Edge::Defaulted)),
        Kind::Assign => Vec::from_iter(bound(parent.child(0), Edge::Assigned)),
        Kind::Branch | Kind::Match | Kind::Try | Kind::Fallback => moved(Edge::Chosen),
        Kind::Call | Kind::Method | Kind::Invoke if parent.is_target() => Vec::new(),
        Kind::Method if is_first && looks_up(program, point, parent) => {
            part_of(point, parent, parent.child(1).map_or("", Node::name))
        }
        Kind::Call | Kind::Method | Kind::Invoke => into_call(program, point, parent),
        Kind::Operator(_) => used(Use::Operand(parent)),
        Kind::Template => used(Use::Interpolated(parent)),
        Kind::Record if node.kind() == Kind::Named => {
            let holder = program.field_holders(node).first().copied();
            into_object(program, point, parent, holder, node.name())
        }
        Kind::Record if is_overridden(point, parent) => Vec::new(),
        Kind::Tuple => {
            let inside = point.within(Slot::Position(node.position()));
            let (key, holder) = (None, None);
            vec![Step::Move(inside.at(parent), Edge::Wrapped { key, holder })]
        }
        Kind::Index if !is_first => used(Use::Key(parent)),
        Kind::Field | Kind::Index if parent.is_target() => Vec::new(),
        Kind::Field if program.knows(Fact::AllFields, parent) => moved(Edge::Plain),
        Kind::Field => part_of(point, parent, parent.name()),
        Kind::Index => match parent.child(1) {
            Some(key) if matches!(key.kind(), Kind::Text | Kind::Number) => {
                part_of(point, parent, key.name())
            }
            // In `SETTINGS[period]["since"]` the first key may be any of the outer ones.
            _ if matches!(point.path.outermost(), Some(Slot::Key(_)))
                && point.taken_out().path.is_in_record() =>
            {
                Vec::from(
                    [point, point.taken_out()].map(|it| Step::Move(it.at(parent), Edge::Plain)),
                )
            }
            _ => moved(Edge::Plain),
        },
        _ => moved(Edge::Plain),
    }
}

/// `frame.fillna(day, inplace=True)` and `lines.replaceAll(..)` put their result into their receiver.
fn works_in_place<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    let is_switch = |it: Node<'a>| {
        program.knows(Fact::InPlace, it) && it.without_keyword().kind() == Kind::Boolean(true)
    };
    call.kind() == Kind::Method
        && (program.knows(Fact::InPlace, call) && program.role(call).is_some()
            || call.arguments().any(is_switch))
}

/// In `Row { at, ..old }`, the `at` of `old` is gone.
fn is_overridden(spread: Point, record: Node) -> bool {
    matches!(spread.path.outermost(), Some(Slot::Field(name) | Slot::Key(name))
        if record.children().any(|it| it.is_keyword(name)))
}

/// `selection` takes the part called `key` out of the value at hand. Its other parts are not the
/// value, so a field that holds one does not taint its object.
fn part_of<'a>(point: Point<'a>, selection: Node<'a>, key: &str) -> Vec<Step<'a>> {
    let is_wanted = match point.path.outermost() {
        Some(Slot::Key(name)) => name == key,
        Some(Slot::Position(position)) => key.parse() == Ok(position),
        Some(Slot::Field(_)) => false,
        None => true,
    };
    let part = Step::Move(point.taken_out().at(selection), Edge::Plain);
    Vec::from_iter(is_wanted.then_some(part))
}

/// The value is at the root of its function, as the result.
fn to_callers<'a>(program: &Program<'a>, point: Point<'a>) -> Vec<Step<'a>> {
    if let Some(outside) = point.leaving() {
        return vec![Step::Move(outside, Edge::Returned)];
    }
    let callers = program.callers(point.node);
    if callers.is_empty() {
        return vec![Step::Use(Use::Returned)];
    }
    let returned = |&call| Step::Move(point.at(call), Edge::ReturnedToAny);
    callers.iter().map(returned).collect()
}

fn into_call<'a>(program: &Program<'a>, point: Point<'a>, call: Node<'a>) -> Vec<Step<'a>> {
    let node = point.node;
    let library = Step::Use(Use::Library(call));
    if call.kind() == Kind::Invoke {
        let Some(callee) = call.child(0).filter(|it| *it != node) else {
            return vec![Step::Move(point.at(call), Edge::Plain)];
        };
        let closure = (values(program, callee).into_iter()).find(|it| it.kind() == Kind::Closure);
        let takes_object = false;
        let parameter = closure.and_then(|root| Target { root, takes_object }.parameter(node));
        let passed = (parameter.and_then(|it| it.child(0)))
            .map(|it| Step::Move(point.written_to(it), Edge::Unpacked));
        return vec![passed.unwrap_or(library)];
    }
    if let Some(steps) = into_deferred_call(program, point, call) {
        return steps;
    }
    if program.model(call).is_some() {
        return vec![library];
    }
    let callees = program.callees(call);
    if !callees.is_empty() {
        let pass = |callee: &Target<'a>| {
            let pattern = callee.parameter(node).and_then(|it| it.child(0));
            pattern.filter(|_| callee.has_body()).map_or(library, |it| {
                Step::Move(point.entering(call).written_to(it), Edge::Passed(call))
            })
        };
        return callees.iter().map(pass).collect();
    }
    if let Some(holder) = program.constructed_type(call) {
        let position = call.arguments().position(|it| it == node);
        let field = match node.kind() {
            Kind::Named => Some(node.name()),
            _ => position.and_then(|it| Some(holder.item.fields.get(it)?.name.as_str())),
        };
        return into_object(
            program,
            point,
            call,
            Some(holder),
            field.unwrap_or_default(),
        );
    }
    let is_sent = call.arguments().next() == Some(node) && program.knows(Fact::Sends, call);
    let channels = (call.receiver().filter(|_| is_sent)).map(|it| writes::channels_of(program, it));
    let received = point.in_any_call().within(Slot::Position(1));
    let sent =
        (channels.into_iter().flatten()).map(|it| Step::Move(received.at(it), Edge::Sent(call)));
    let mut steps = Vec::from_iter(sent);
    if steps.is_empty() {
        steps.push(library);
    }
    steps
}

/// `day` in `executor.submit(load, day)`, `partial(load, day=day)`, `load.delay(day)` or
/// `Thread(target=load, args=(day,))` fills a parameter of `load`.
fn into_deferred_call<'a>(
    program: &Program<'a>,
    point: Point<'a>,
    call: Node<'a>,
) -> Option<Vec<Step<'a>>> {
    if !program.knows(Fact::Defers, call) || !program.callees(call).is_empty() {
        return None;
    }
    let (function, callees) = (call.children())
        .filter(|it| !it.without_keyword().is_call() && *it != point.node)
        .map(|it| (it, program.callees(it.without_keyword())))
        .find(|it| !it.1.is_empty())?;
    let (node, slot) = (point.node, point.path.outermost());
    let is_packed = node.is_keyword("args") || node.is_keyword("kwargs");
    let (inside, wanted) = match node.kind() {
        _ if is_packed => (point.taken_out(), slot?),
        Kind::Named => (point, Slot::Key(node.name())),
        _ => {
            let position = node.position().checked_sub(function.position() + 1)?;
            (point, Slot::Position(position))
        }
    };
    let pass = |callee: &Target<'a>| {
        let mut patterns = callee.root.parameters().filter_map(|it| it.child(0));
        let pattern = match wanted {
            Slot::Position(at) => patterns.nth(at + usize::from(callee.takes_object)),
            Slot::Key(name) | Slot::Field(name) => patterns.find(|it| it.name() == name),
        };
        let to = inside.entering(call).written_to(pattern?);
        Some(Step::Move(to, Edge::Passed(call)))
    };
    callees.iter().map(pass).collect()
}

/// The value is one field of the new `object`.
fn into_object<'a>(
    program: &Program<'a>,
    point: Point<'a>,
    object: Node<'a>,
    holder: Option<TypeRef<'a>>,
    field: &'a str,
) -> Vec<Step<'a>> {
    let edge = Edge::Wrapped {
        key: Some(field),
        holder,
    };
    let Some(holder) = holder else {
        return vec![Step::Move(point.within(Slot::Key(field)).at(object), edge)];
    };
    // A newtype stands for what it wraps: linking its field would mix up all its uses.
    if matches!(&holder.item.fields[..], [only] if only.name == "0") {
        return vec![Step::Move(point.at(object), Edge::Plain)];
    }
    let mut steps = writes::loads(program, point, holder, field);
    steps.push(Step::Move(
        point.within(Slot::Field(field)).at(object),
        edge,
    ));
    steps
}

/// Whether the call takes the value out of a map by its key, as `settings.get("source")` does.
fn looks_up<'a>(program: &Program<'a>, point: Point<'a>, call: Node<'a>) -> bool {
    let key = call.child(1).filter(|it| it.kind() == Kind::Text);
    key.is_some_and(|it| point.path.outermost() == Some(Slot::Key(it.name())))
        && call.arguments().len() == 1
        && program.knows(Fact::Elements, call)
}

/// Where the value goes in a [`Use::Library`], as far as the call's model says. Without a model,
/// it goes to the call's result and, from the receiver, to its callbacks.
pub fn through_library<'a>(
    program: &Program<'a>,
    point: Point<'a>,
    call: Node<'a>,
) -> Vec<Step<'a>> {
    let is_receiver = call.receiver() == Some(point.node);
    let result = Step::Move(point.at(call), Edge::Plain);
    let mut steps = match is_receiver {
        true => callbacks(program, point, call),
        false => Vec::new(),
    };
    match (program.role(call), call.receiver()) {
        (Some(Role::Forget), _) => steps.clear(),
        (Some(Role::Map), _) if !steps.is_empty() => {}
        (Some(Role::Store), Some(container)) if !is_receiver => {
            let key = call.arguments().next().filter(|it| it.kind() == Kind::Text);
            let key = key.filter(|it| *it != point.node).map(Node::name);
            let (stored, edge) = writes::under_key(point, key);
            steps.push(Step::Move(stored.written_to(container), edge));
            if !call.is_statement() {
                steps.push(Step::Move(stored.at(call), edge));
            }
        }
        (Some(Role::Store), _) if call.is_statement() => {}
        _ => steps.push(result),
    }
    steps
}

/// Gives a receiver's value to the closures and functions among the call's arguments.
pub fn callbacks<'a>(program: &Program<'a>, point: Point<'a>, call: Node<'a>) -> Vec<Step<'a>> {
    let last_pattern = |callable: Node<'a>| callable.parameters().last()?.child(0);
    let mut steps = Vec::new();
    for argument in call.arguments() {
        if argument.kind() == Kind::Closure {
            let pattern = last_pattern(argument);
            steps.extend(pattern.map(|it| Step::Move(point.written_to(it), Edge::Unpacked)));
        } else if argument.kind() == Kind::Path {
            let callees = program.callees(argument).into_iter();
            let inside = point.entering(argument);
            let patterns = callees.filter_map(|it| last_pattern(it.root));
            steps.extend(
                patterns.map(|it| Step::Move(inside.written_to(it), Edge::Passed(argument))),
            );
        }
    }
    steps
}
