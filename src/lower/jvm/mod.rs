//! What the Java and Scala front ends share: a syntax tree, names, classes and strings.
//!
//! A file's types are declared in a module of the file's own, which a second scope exports to the
//! package. So a file's imports stay private to it, and a class is never taken for one of the same
//! name and package in another build module.

mod annotations;
mod classes;
mod names;
mod operators;
mod respell;
mod rules;
mod strings;
mod syntax;
#[cfg(test)]
mod tests;

use super::{Lowered, Origin};
use crate::ir::{Builder, Declared, Kind, Language, NodeId, Span, VariableId};
pub use classes::{Class, Signature};
pub use names::{dotted, is_capitalised};
pub use operators::operator;
pub use rules::{Part, Rule};
pub use syntax::{Finished, Grammar, Syntax, Tree};

/// The name of the class that holds the code which a file has outside any class.
pub const LOOSE_CODE: &str = "package";

/// Builds one file. `L` is the language, with whatever state only it needs.
pub struct Lowerer<'t, L> {
    pub builder: Builder,
    pub language: L,
    /// The packages whose names are visible, innermost last.
    pub packages: Vec<String>,
    /// The classes around the code, innermost last.
    pub classes: Vec<Class<'t>>,
    /// Variables in scope, innermost last.
    locals: Vec<VariableId>,
    /// The object that the current method is called on.
    receiver: Option<VariableId>,
}

/// What the shared code asks of a language's front end.
pub trait Dialect: Sized {
    fn expression<'t>(lowerer: &mut Lowerer<'t, Self>, at: Syntax<'t>) -> NodeId;
}

/// Hands a tree's root to a language's front end.
pub fn lower<L: Default>(
    language: Language,
    tree: Tree,
    origin: &Origin,
    lower_root: impl for<'t> FnOnce(&mut Lowerer<'t, L>, Syntax<'t>),
) -> Lowered {
    let mut lowerer = Lowerer {
        builder: Builder::new(language, &names::own_module(&origin.path)),
        language: L::default(),
        packages: Vec::new(),
        classes: Vec::new(),
        locals: Vec::new(),
        receiver: None,
    };
    if let Some(root) = tree.root() {
        lower_root(&mut lowerer, root);
    }
    lowerer.join_package();
    Lowered {
        file: lowerer.builder.finish(),
        problem: tree.problem,
    }
}

impl<'t, L: Dialect> Lowerer<'t, L> {
    /// A part of `owner` that only broken code lacks.
    pub fn operand(&mut self, owner: Syntax<'t>, part: Option<Syntax<'t>>) -> NodeId {
        match part {
            Some(part) => L::expression(self, part),
            None => self.absent(Kind::Opaque, owner),
        }
    }
}

impl<L> Lowerer<'_, L> {
    pub fn node(&mut self, kind: Kind, at: Syntax, children: &[NodeId]) -> NodeId {
        self.builder.node(kind, at.span(), children)
    }

    pub fn named(&mut self, kind: Kind, name: &str, at: Syntax, children: &[NodeId]) -> NodeId {
        self.builder.named(kind, name, at.span(), children)
    }

    /// A node that stands for syntax which `owner` lacks.
    pub fn absent(&mut self, kind: Kind, owner: Syntax) -> NodeId {
        let start = owner.span().start;
        self.builder.node(kind, Span { start, end: start }, &[])
    }

    /// A node that covers exactly its two children.
    pub fn pair(&mut self, kind: Kind, children: [NodeId; 2]) -> NodeId {
        let span = self.builder.get(children[0]).span();
        self.builder.node(kind, span, &children)
    }

    /// Runs `build`, then forgets the variables that it declared.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        let built = build(self);
        self.locals.truncate(outer);
        built
    }

    /// Brings a variable into scope.
    pub fn variable(&mut self, name: &str, declared: Declared) -> VariableId {
        let variable = self.builder.variable(name, declared);
        self.locals.push(variable);
        variable
    }

    /// Brings the variable that `name` spells into scope, and returns the node that writes it.
    pub fn declare(&mut self, name: Syntax, declared: Declared) -> NodeId {
        let variable = self.variable(name.name(), declared);
        self.node(Kind::Local(variable), name, &[])
    }

    /// A closure of one parameter that the text does not name.
    pub fn closure_of_one(
        &mut self,
        at: Syntax,
        body: impl FnOnce(&mut Self, NodeId) -> NodeId,
    ) -> NodeId {
        let variable = Kind::Local(self.builder.variable("it", Declared::new()));
        let pattern = self.absent(variable, at);
        let parameter = self.node(Kind::Parameter, at, &[pattern]);
        let argument = self.absent(variable, at);
        let body = body(self, argument);
        self.node(Kind::Closure, at, &[parameter, body])
    }
}
