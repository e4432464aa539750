//! Lowers a [`Document`] to IR. A method returns no node for syntax that cannot hold a time.

mod calls;
mod clauses;
mod columns;
mod definitions;
mod mentions;
mod outline;
mod scripts;
mod templates;
mod values;

use std::borrow::Cow;
use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

pub use columns::Columns;
use mentions::Mentions;
pub use outline::{HostString, Outliner};

use super::syntax::{Body, Clause, ClauseKind, DefaultArm, Document, Expr, Form, Macro};
use super::words::SQL;
use crate::ir::{Builder, Function, FunctionRole, Kind, NodeId, ScopeId, Span, VariableId};
use crate::lower::Origin;

/// What may stand around each part of a table's or a column's name.
const QUOTES: [char; 5] = ['"', '`', '[', ']', ' '];

pub struct Emitter<'b, 'd> {
    builder: &'b mut Builder,
    text: &'d str,
    home: Home<'d>,
    pub columns: Columns,
    /// Jinja's variables, innermost last.
    variables: Vec<(&'d str, VariableId)>,
    /// Other names for modules, as (name, path). An imported file of macros has an empty path.
    modules: Vec<(&'d str, &'d str)>,
    /// The bodies around the current place, innermost last.
    bodies: Vec<&'d Body>,
    /// SQL's variables, and the columns that hold a time for a later condition.
    carriers: FxHashMap<String, Carrier>,
    /// The variables that hold a time although no read has been lowered, each with its name.
    unread: Vec<(VariableId, Span)>,
    mentions: OnceCell<Mentions>,
    /// The values that the file's `VALUES` lists repeat.
    repeated: FxHashSet<String>,
    context: Context<'d>,
}

#[derive(Clone, Copy)]
enum Home<'d> {
    File {
        /// The name of its dbt project.
        package: &'d str,
        /// A scope that no other file shares.
        private: ScopeId,
    },
    /// A string in another language, with the place of each of its bytes in that language's file.
    String(&'d [Span]),
}

#[derive(Clone, Copy)]
struct Carrier {
    variable: VariableId,
    is_column: bool,
}

/// What is known about the syntax around the current place.
#[derive(Clone, Copy, Default)]
struct Context<'d> {
    statement: &'d [Clause],
    /// The clause that gives the statement its kind, such as `Delete`.
    verb: Option<ClauseKind>,
    /// The table that the statement defines.
    target: Option<&'d str>,
    /// The name that the current item is given.
    alias: Option<&'d str>,
    is_condition: bool,
    /// Whether a query here stands for a value rather than a table.
    is_scalar: bool,
    /// Whether a query here is a table for another one.
    is_nested: bool,
}

impl<'b, 'd> Emitter<'b, 'd> {
    pub fn for_file(builder: &'b mut Builder, text: &'d str, origin: &'d Origin) -> Self {
        let module = format!("${}", origin.path.replace('.', "/"));
        let private = builder.scope(module, Some(Builder::TOP));
        let package = &origin.root;
        Self::new(
            builder,
            text,
            Home::File { package, private },
            Columns::new(&origin.path),
        )
    }

    pub fn for_string(
        builder: &'b mut Builder,
        text: &'d str,
        places: &'d [Span],
        columns: Columns,
    ) -> Self {
        Self::new(builder, text, Home::String(places), columns)
    }

    fn new(builder: &'b mut Builder, text: &'d str, home: Home<'d>, columns: Columns) -> Self {
        Self {
            builder,
            text,
            home,
            columns,
            variables: Vec::new(),
            modules: Vec::new(),
            bodies: Vec::new(),
            carriers: FxHashMap::default(),
            unread: Vec::new(),
            mentions: OnceCell::new(),
            repeated: FxHashSet::default(),
            context: Context::default(),
        }
    }

    pub fn document(&mut self, document: &'d Document) {
        let loose = self.body(&document.body);
        // A value outside any clause belongs to a fragment of a query that is completed elsewhere.
        let judged: Vec<NodeId> = loose
            .into_iter()
            .map(|it| self.filter_or_write(it))
            .collect();
        let body = self.over(Kind::Statements, &judged);
        let body = body.unwrap_or_else(|| self.leaf(Kind::Statements, "", Span::default()));
        self.function("", FunctionRole::TopLevel, Builder::TOP, &[body]);
        for definition in &document.macros {
            self.definition(definition);
        }
    }

    /// The body's statements and clauses. Its value flows out of the nodes.
    pub fn body(&mut self, body: &'d Body) -> Vec<NodeId> {
        self.bodies.push(body);
        let mut nodes = self.statements(body);
        for statement in body
            .clauses
            .chunk_by(|_, next| next.kind != ClauseKind::Fragment)
        {
            nodes.extend(self.statement(statement));
        }
        if self.bodies.len() == 1 {
            nodes.extend(self.hidden_reads());
        }
        self.bodies.pop();
        nodes
    }

    /// Only the Jinja of a string that is not SQL, such as a command line.
    pub fn outputs(&mut self, body: &'d Body) -> Vec<NodeId> {
        let mut nodes = self.statements(body);
        let mut end = 0;
        for part in body.clauses.iter().flat_map(|it| it.descendants()) {
            if matches!(part.form, Form::Name | Form::Macro { .. }) && part.span.start >= end {
                end = part.span.end;
                nodes.extend(self.value(part));
            }
        }
        nodes
    }

    fn definition(&mut self, definition: &'d Macro) {
        // An IR variable belongs to one function, so a macro cannot see the file's top-level ones.
        self.variables.clear();
        self.carriers.clear();
        let mut children: Vec<NodeId> = (definition.parameters.iter())
            .map(|parameter| {
                let (name, default) = match &parameter.form {
                    Form::Keyword(name, default) => (*name, self.value(default)),
                    _ => (parameter.span, None),
                };
                let variable = self.declare(name);
                let pattern = self.leaf(Kind::Local(variable), "", name);
                let parts: Vec<NodeId> = [pattern].into_iter().chain(default).collect();
                self.node(Kind::Parameter, "", name, &parts)
            })
            .collect();
        let values = self.body(&definition.body);
        let whole = self.over(Kind::Opaque, &values);
        children.push(whole.unwrap_or_else(|| self.leaf(Kind::Nothing, "", definition.name)));
        let name = templates::without_adapter(self.source(definition.name));
        self.function(&name, FunctionRole::Plain, Builder::TOP, &children);
    }

    fn function(&mut self, name: &str, role: FunctionRole, home: ScopeId, children: &[NodeId]) {
        let Home::File { private, .. } = self.home else {
            return;
        };
        let function = Function {
            name: name.into(),
            home,
            scope: private,
            role,
            owner: None,
            implements: None,
            has_receiver: false,
            is_public: true,
            returns: Vec::new(),
            root: children[0],
        };
        let span = self.builder.get(children[0]).span();
        self.builder.function(function, span, children);
    }

    /// The arms of Jinja's `if` around the place that run only when some value is not given.
    fn defaults_at(&self, at: Span) -> Vec<&'d DefaultArm> {
        let arms = self.bodies.iter().flat_map(|it| &it.defaults);
        arms.filter(|it| it.span.contains(at)).collect()
    }

    /// Runs `emit` in a changed context.
    fn within<T>(
        &mut self,
        change: impl FnOnce(&mut Context<'d>),
        emit: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.context;
        change(&mut self.context);
        let result = emit(self);
        self.context = outer;
        result
    }

    fn source(&self, span: Span) -> &'d str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The text between two spans.
    fn gap(&self, left: Span, right: Span) -> &'d str {
        let (start, end) = (left.end, right.start);
        self.source(Span { start, end })
    }

    /// The last word before a span, or "" at the start of the text.
    fn word_before(&self, span: Span) -> &'d str {
        let mut words = self.gap(Span::default(), span).split_whitespace();
        words.next_back().unwrap_or_default()
    }

    fn lowercase(&self, span: Span) -> Cow<'d, str> {
        match self.source(span) {
            text if text.bytes().any(|it| it.is_ascii_uppercase()) => {
                text.to_ascii_lowercase().into()
            }
            text => text.into(),
        }
    }

    fn spells(&self, span: Span, word: &str) -> bool {
        self.source(span).eq_ignore_ascii_case(word)
    }

    fn is_file(&self) -> bool {
        matches!(self.home, Home::File { .. })
    }

    /// Where a part of the SQL stands in its file.
    fn place(&self, span: Span) -> Span {
        match self.home {
            Home::File { .. } => span,
            Home::String(places) => {
                let [first, last] = [span.start, span.end.saturating_sub(1).max(span.start)]
                    .map(|at| places[(at as usize).min(places.len() - 1)]);
                first.to(last)
            }
        }
    }

    fn node(&mut self, kind: Kind, name: &str, span: Span, children: &[NodeId]) -> NodeId {
        let span = self.place(span);
        self.builder.named(kind, name, span, children)
    }

    fn leaf(&mut self, kind: Kind, name: &str, span: Span) -> NodeId {
        self.node(kind, name, span, &[])
    }

    /// A node that covers exactly its children, if it has any.
    fn over(&mut self, kind: Kind, children: &[NodeId]) -> Option<NodeId> {
        let span = self.builder.get(*children.first()?).span();
        Some(self.builder.node(kind, span, children))
    }

    /// A node that values flow through, if there are any.
    fn around(&mut self, span: Span, nodes: &[NodeId]) -> Option<NodeId> {
        (!nodes.is_empty()).then(|| self.node(Kind::Opaque, "", span, nodes))
    }

    /// The call by which a clause takes a value.
    fn clause_call(&mut self, name: &str, value: NodeId) -> NodeId {
        let span = self.builder.get(value).span();
        (self.builder).named(Kind::Call, &format!("{SQL}.clause.{name}"), span, &[value])
    }

    /// Wraps a value whose clause is unknown, so that a comparison counts as a filter and any other
    /// time as written.
    fn filter_or_write(&mut self, value: NodeId) -> NodeId {
        let filter = self.clause_call("where", value);
        self.clause_call("column", filter)
    }

    /// The values of several expressions as one.
    fn values(&mut self, parts: impl IntoIterator<Item = &'d Expr>) -> Option<NodeId> {
        let nodes: Vec<NodeId> = parts.into_iter().filter_map(|it| self.value(it)).collect();
        match nodes[..] {
            [only] => Some(only),
            _ => self.over(Kind::Opaque, &nodes),
        }
    }
}
