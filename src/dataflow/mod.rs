//! How a value moves through a program: one step relation over the IR, forwards and backwards.
//!
//! It follows variables, calls, fields, containers and channels, on demand and from one value at a
//! time. It knows nothing of clocks or of what names suggest. An analysis takes steps with
//! [`successors`] or [`predecessors`], decides what each [`Use`] means to it, and leaves the fixed
//! point to a [`Worklist`].

mod backward;
mod forward;
mod queries;
mod search;
mod setters;
mod writes;

use std::hash::{Hash, Hasher};

use crate::ir::Node;
use crate::limits;
pub use backward::{definitions, predecessors, results};
pub use forward::{Edge, Step, Use, callbacks, successors, through_library};
pub use queries::{backward_slice, forward_slice, methods_called_on, values};
pub use search::{Worklist, reachable};
pub use setters::{is_replaced_between, replaces_receiver, setters};
pub use writes::{is_field_read, under_key};

/// Where a value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Point<'a> {
    pub node: Node<'a>,
    /// Whether `node` is a place that has just been given the value, rather than an expression
    /// that yields it.
    pub is_write: bool,
    pub path: AccessPath<'a>,
    pub calls: CallStack<'a>,
}

/// Most slots of a path and a stack are empty, and hashing them would be most of a search's time.
impl Hash for Point<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.node, self.is_write).hash(state);
        self.path.0.iter().flatten().for_each(|it| it.hash(state));
        (self.calls.0.iter().flatten()).for_each(|it| it.id.hash(state));
    }
}

impl<'a> Point<'a> {
    pub fn new(node: Node<'a>) -> Self {
        Self {
            node,
            is_write: false,
            path: AccessPath::default(),
            calls: CallStack::default(),
        }
    }

    /// The same value as the result of another expression.
    pub fn at(self, node: Node<'a>) -> Self {
        let is_write = false;
        Self {
            node,
            is_write,
            ..self
        }
    }

    /// The same value, written to a variable, field, container or pattern.
    pub fn written_to(self, node: Node<'a>) -> Self {
        let is_write = true;
        Self {
            node,
            is_write,
            ..self
        }
    }

    /// The value inside one more record or tuple.
    pub fn within(mut self, slot: Slot<'a>) -> Self {
        self.path.0.rotate_right(1);
        self.path.0[0] = Some(slot);
        self
    }

    /// The value once its outermost record or tuple has been taken apart.
    pub fn taken_out(mut self) -> Self {
        self.path.0[0] = None;
        self.path.0.rotate_left(1);
        self
    }

    /// The value as the whole of `node`, such as a string that it was formatted into.
    pub fn flattened_into(self, node: Node<'a>) -> Self {
        let path = AccessPath::default();
        Self { path, ..self }.at(node)
    }

    pub fn entering(mut self, call: Node<'a>) -> Self {
        // A recursion would push the outer callers off the stack.
        if self.calls.0.contains(&Some(call)) {
            return self;
        }
        self.calls.0.rotate_right(1);
        self.calls.0[0] = Some(call);
        self
    }

    /// The point back at the call through which its function was entered, if that is known.
    pub fn leaving(mut self) -> Option<Self> {
        let call = self.calls.0[0].take()?;
        self.calls.0.rotate_left(1);
        Some(self.at(call))
    }

    /// Any call may have led to a read of a field, a global or a channel.
    pub fn in_any_call(self) -> Self {
        let calls = CallStack::default();
        Self { calls, ..self }
    }
}

/// Where the value lies within the one at hand, outermost first. A container is not a step of the
/// path: a list that holds a value stands for that value. The innermost steps may be forgotten.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct AccessPath<'a>([Option<Slot<'a>>; limits::ACCESS_PATH]);

impl<'a> AccessPath<'a> {
    pub fn outermost(self) -> Option<Slot<'a>> {
        self.0[0]
    }

    /// Whether the value at hand is the value itself, with no tuple or record around it.
    pub fn is_empty(self) -> bool {
        self.0[0].is_none()
    }

    pub fn is_in_record(self) -> bool {
        (self.0.iter().flatten()).any(|it| !matches!(it, Slot::Position(_)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot<'a> {
    /// A field of one of the project's types. Its reads are linked to its writes by type.
    Field(&'a str),
    /// A field or key of any other record.
    Key(&'a str),
    Position(usize),
}

/// The calls through which the current function was entered, innermost first. They return a
/// helper's result only to the caller that supplied it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct CallStack<'a>([Option<Node<'a>>; limits::CALL_STACK]);
