//! The Python front end, on ruff's parser, for modules and notebooks.
//!
//! `a.b.c()` is always a method of a field, since only resolution can tell whether `a` is a
//! module. Imports stay as they are written until `project::python` links them.

mod bindings;
mod calls;
mod cells;
mod definitions;
mod expressions;
mod jupyter;
mod nesting;
pub mod outline;
mod statements;
mod strings;
#[cfg(test)]
mod tests;

use ruff_python_ast::{self as ast, PySourceType, Stmt};
use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowered, Origin};
use crate::ir::{
    Builder, Function, FunctionRole, Global, Kind, Language, NodeId, ScopeId, Span, VariableId,
};
use bindings::{Bindings, Survey};
use cells::{Cell, Content};
pub use jupyter::with_cell;

pub fn lower(text: &str, origin: &Origin) -> Lowered {
    let (cells, mut problems) = cells::of(text, &origin.path);
    let suites: Vec<ast::Suite> = (cells.iter())
        .map(|cell| parse(cell, text, &mut problems))
        .collect();
    let whole = Cell::plain(text);
    let mut lowerer = Lowerer {
        builder: Builder::new(Language::Python, &origin.module),
        origin,
        cell: &whole,
        scope: Builder::TOP,
        frames: Vec::new(),
        class: None,
        class_names: FxHashSet::default(),
        receiver: None,
        survey: Survey::of(suites.iter().flatten()),
    };
    lowerer.module(&cells, &suites);
    let problem = problems.first().map(|first| match problems.len() - 1 {
        0 => first.clone(),
        more => format!("{first} (and {more} more)"),
    });
    Lowered {
        file: lowerer.builder.finish(),
        problem,
    }
}

/// As many of the cell's statements as the parser recovers.
fn parse(cell: &Cell, text: &str, problems: &mut Vec<String>) -> ast::Suite {
    let source_type = match cell.content {
        Content::Python => PySourceType::Python,
        Content::Interactive => PySourceType::Ipynb,
        Content::Sql | Content::Run => return ast::Suite::default(),
    };
    let depth = nesting::check(&cell.code, PySourceType::Python);
    if let Err(reason) = depth.and_then(|()| match source_type {
        PySourceType::Ipynb => nesting::check(&cell.code, source_type),
        _ => Ok(()),
    }) {
        problems.push(reason);
        return ast::Suite::default();
    }
    let parse_as = |it| ruff_python_parser::parse_unchecked_source(&cell.code, it);
    let mut parsed = parse_as(PySourceType::Python);
    if source_type == PySourceType::Ipynb && !parsed.errors().is_empty() {
        // In this mode the parser panics on some broken code, which must cost no other cell.
        parsed = std::panic::catch_unwind(|| parse_as(source_type)).unwrap_or(parsed);
    }
    if let Some(error) = parsed.errors().first() {
        let line = super::line_at(text, cell.span(error.location).start);
        problems.push(format!("line {line}: {}", error.error));
    }
    let suite = parsed.into_suite();
    match text.contains("marimo.App(") {
        true => cells::inline_marimo_cells(suite),
        false => suite,
    }
}

struct Lowerer<'a> {
    builder: Builder,
    origin: &'a Origin,
    /// The cell whose syntax is being lowered. A plain module is one cell.
    cell: &'a Cell<'a>,
    scope: ScopeId,
    /// The names of the module and of each function or comprehension around, innermost last.
    frames: Vec<FxHashMap<&'a str, Binding>>,
    /// The index among the file's types of the class whose body this is directly in.
    class: Option<usize>,
    /// The names that the body of that class assigns.
    class_names: FxHashSet<&'a str>,
    receiver: Option<Receiver>,
    survey: Survey<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Binding {
    Variable(VariableId),
    /// A module's variable that its functions use.
    Global,
    /// An import, a function or a class.
    Declaration,
}

/// The first parameter of the method around.
#[derive(Clone, Copy)]
struct Receiver {
    variable: VariableId,
    class: usize,
    /// Whether it is the class itself, as in a class method.
    is_class: bool,
}

impl<'a> Lowerer<'a> {
    /// A module's variable that none of its functions uses is a local of the top-level code, so
    /// that a script's reused names keep their order. Its last value is what importers see.
    fn module(&mut self, cells: &'a [Cell<'a>], suites: &'a [ast::Suite]) {
        let bindings = Bindings::of(suites.iter().flatten());
        let mut frame = self.frame(&bindings);
        let mut exported = FxHashSet::default();
        let assigned = bindings.variables.iter().map(|it| (it.name, it.annotation));
        let from_functions = self.survey.globals.iter().map(|&name| (name, None));
        for (name, annotation) in assigned.chain(from_functions) {
            if frame.get(name) == Some(&Binding::Declaration) || !exported.insert(name) {
                continue;
            }
            if self.survey.free_names.contains(name) {
                frame.insert(name, Binding::Global);
            }
            self.builder.file.globals.push(Global {
                name: name.to_owned(),
                scope: Builder::TOP,
                declared: definitions::declared(annotation),
            });
        }
        self.frames.push(frame);

        let mut body = Vec::new();
        for (cell, suite) in cells.iter().zip(suites) {
            self.cell = cell;
            match cell.content {
                Content::Sql => body.extend(self.sql_cell()),
                Content::Run => self.run_magic(&cell.code),
                Content::Python | Content::Interactive => self.statements(suite, &mut body),
            }
        }
        self.export(&mut body);
        let body = self.builder.node(Kind::Statements, Span::default(), &body);
        let function = Function::new(String::new(), FunctionRole::TopLevel, Builder::TOP);
        self.builder.function(function, Span::default(), &[body]);
    }

    /// Assigns the last value of each of the top-level code's variables to the global of its name.
    fn export(&mut self, body: &mut Vec<NodeId>) {
        let mut first_uses = std::collections::BTreeMap::new();
        for node in self.builder.file.nodes() {
            if let Kind::Local(variable) = node.kind()
                && let Some((&name, binding)) = self.frames[0].get_key_value(node.name())
                && *binding == Binding::Variable(variable)
            {
                first_uses.entry(variable).or_insert((name, node.span()));
            }
        }
        for (variable, (name, at)) in first_uses {
            let value = self.builder.node(Kind::Local(variable), at, &[]);
            let global = self.builder.named(Kind::Path, name, at, &[]);
            body.push(self.builder.node(Kind::Assign, at, &[global, value]));
        }
    }

    fn frame(&mut self, bindings: &Bindings<'a>) -> FxHashMap<&'a str, Binding> {
        let mut frame = FxHashMap::default();
        frame.extend((bindings.declarations.iter()).map(|&it| (it, Binding::Declaration)));
        frame.extend(bindings.globals.iter().map(|&it| (it, Binding::Global)));
        for variable in &bindings.variables {
            frame.entry(variable.name).or_insert_with(|| {
                let declared = definitions::declared(variable.annotation);
                Binding::Variable(self.builder.variable(variable.name, declared))
            });
        }
        frame
    }

    fn binding(&self, name: &str) -> Option<Binding> {
        let mut frames = self.frames.iter().rev();
        frames.find_map(|frame| frame.get(name).copied())
    }

    /// A read or write of a bare name.
    fn name(&mut self, name: &str, at: Span) -> NodeId {
        if let Some(class) = self.class.map(|it| &self.builder.file.types[it])
            && self.class_names.contains(name)
        {
            let path = format!("{}.{name}", class.name);
            return self.builder.named(Kind::Path, &path, at, &[]);
        }
        match self.binding(name) {
            Some(Binding::Variable(id)) => self.builder.node(Kind::Local(id), at, &[]),
            _ => self.builder.named(Kind::Path, name, at, &[]),
        }
    }

    /// The method's receiver, if that is what the expression names.
    fn as_receiver(&self, expression: &ast::Expr) -> Option<Receiver> {
        let binding = self.binding(&expression.as_name_expr()?.id)?;
        (self.receiver).filter(|it| binding == Binding::Variable(it.variable))
    }

    fn span(&self, syntax: &impl Ranged) -> Span {
        self.cell.span(syntax.range())
    }

    fn node(&mut self, kind: Kind, syntax: &impl Ranged, children: &[NodeId]) -> NodeId {
        self.named(kind, "", syntax, children)
    }

    fn named(&mut self, kind: Kind, name: &str, at: &impl Ranged, children: &[NodeId]) -> NodeId {
        self.builder.named(kind, name, self.span(at), children)
    }

    /// A node that covers exactly its children, of which there is at least one.
    fn over(&mut self, kind: Kind, children: &[NodeId]) -> NodeId {
        let at = self.builder.get(children[0]).span();
        self.builder.node(kind, at, children)
    }

    fn block(&mut self, suite: &'a [Stmt], header: &impl Ranged) -> NodeId {
        let mut body = Vec::new();
        self.statements(suite, &mut body);
        match body.is_empty() {
            true => self.node(Kind::Statements, header, &[]),
            false => self.over(Kind::Statements, &body),
        }
    }
}

/// `a.b.c`, for an expression that is nothing but names and dots.
fn dotted(expression: &ast::Expr) -> Option<String> {
    match expression {
        ast::Expr::Name(name) => Some(name.id.to_string()),
        ast::Expr::Attribute(it) => Some(format!("{}.{}", dotted(&it.value)?, it.attr)),
        _ => None,
    }
}
