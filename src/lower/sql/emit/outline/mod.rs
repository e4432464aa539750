//! Builds the outline of a [`Document`]'s statements.

mod changes;
mod definitions;
mod models;
mod queries;
mod shifts;
mod terms;

use super::{Emitter, Home};
use crate::ir::statement::{
    Arm, Object, Query, QueryId, Rows, Source, Statement, StatementId, Table, Term, TermKind,
    Upsert, UpsertKind, Value, Verb,
};
use crate::ir::{Builder, FunctionRole, Kind, NodeId, SQL, Span};
use crate::lower::sql::syntax::{self, Body, Clause, ClauseKind, Document, Expr, Form};

/// The string of a host language that holds the SQL.
#[derive(Clone, Copy)]
pub struct HostString<'d> {
    pub first_text: NodeId,
    pub whole: NodeId,
    /// The values that the program joins in, each with the offset of its `{}`.
    pub holes: &'d [(u32, NodeId)],
}

pub struct Outliner<'e, 'b, 'd> {
    emitter: &'e mut Emitter<'b, 'd>,
    host: Option<HostString<'d>>,
    /// The name of the file, if it may be a dbt model.
    model: Option<&'d str>,
    /// The offsets of the string's `?` and `%s`, and those of its `{}`.
    placeholders: [Vec<u32>; 2],
    /// The node that new nodes stand below: a function's root or a string's text.
    parent: Option<NodeId>,
    /// The variable, keyword argument or column that the current place is a part of.
    destination: Option<&'d str>,
    is_test: bool,
    statement: StatementId,
    /// The common table expressions that are in scope, innermost last.
    named_queries: Vec<(&'d str, QueryId)>,
}

/// How far the body of a function, procedure, task or trigger reaches.
#[derive(Clone, Copy)]
enum Extent {
    Statement,
    /// To the next `$$`.
    Quoted,
    /// To the `END` of its `BEGIN`, past those of this many handlers that are open.
    Block(usize),
}

impl<'e, 'b, 'd> Outliner<'e, 'b, 'd> {
    fn new(emitter: &'e mut Emitter<'b, 'd>, host: Option<HostString<'d>>) -> Self {
        Self {
            emitter,
            host,
            model: None,
            placeholders: Default::default(),
            parent: host.map(|it| it.first_text),
            destination: None,
            is_test: false,
            statement: StatementId(0),
            named_queries: Vec::new(),
        }
    }

    /// Outlines a file whose functions have been built.
    pub fn file(emitter: &'e mut Emitter<'b, 'd>, document: &'d Document, path: &'d str) {
        let functions = emitter.builder.file.functions.iter();
        let (top, macros): (Vec<_>, Vec<_>) = (functions.filter(|it| it.home == Builder::TOP))
            .map(|it| (it.role, it.root))
            .partition(|it| it.0 == FunctionRole::TopLevel);
        let mut this = Self::new(emitter, None);
        this.arms(document);
        this.model = this.model_name(&document.body, path);
        this.parent = top.first().map(|it| it.1);
        let statements = this.body(&document.body);
        this.define_model(&document.body, &statements);
        this.model = None;
        for (definition, (_, root)) in document.macros.iter().zip(macros) {
            (this.parent, this.is_test) = (Some(root), definition.is_test);
            this.body(&definition.body);
        }
    }

    pub fn string(emitter: &'e mut Emitter<'b, 'd>, document: &'d Document, host: HostString<'d>) {
        let mut this = Self::new(emitter, Some(host));
        this.number_placeholders(&document.body);
        this.body(&document.body);
        this.arms(document);
    }

    fn arms(&mut self, document: &Document) {
        for arm in &document.arms {
            let (span, test) = (self.emitter.place(arm.span), arm.test.clone());
            self.emitter.builder.file.sql.arms.push(Arm { span, test });
        }
    }

    /// Outlines the body's statements, and returns those that stand directly in it.
    fn body(&mut self, body: &'d Body) -> Vec<StatementId> {
        let outer = (self.statement, std::mem::take(&mut self.named_queries));
        for statement in &body.statements {
            let (targets, value) = match statement {
                syntax::Statement::Set { targets, value } => (&targets[..], value),
                syntax::Statement::Evaluate { value, .. } => (&[][..], value),
                syntax::Statement::Import(_) => continue,
            };
            let mut terms = Vec::new();
            let name = targets.first().map(|it| self.text(*it));
            self.given_to(name, |this| this.template_terms(value, &mut terms));
            if let Some(&target) = targets.last().filter(|_| !terms.is_empty()) {
                self.assign(
                    target,
                    Value {
                        terms,
                        ..Value::default()
                    },
                );
            }
        }
        let mut ids = Vec::new();
        let mut routine: Option<(StatementId, Extent)> = None;
        let text = self.emitter.text;
        let chunks = (body.clauses).chunk_by(|_, next| {
            let first = text.get(next.span.range()).unwrap_or_default();
            next.kind != ClauseKind::Fragment || !first.starts_with([';', '$'])
        });
        let mut chunks = chunks.peekable();
        while let Some(chunk) = chunks.next() {
            let next = chunks.peek().map(|it| it[0].span);
            for clauses in self.split(chunk) {
                let id = self.statement(clauses);
                ids.push(id);
                let statement = self.current();
                let is_definition = matches!(statement.verb, Verb::CreateOther | Verb::Alter);
                if is_definition && statement.object == Object::Routine {
                    routine = Some((id, Extent::Statement));
                } else {
                    statement.routine = routine.map(|it| it.0);
                }
            }
            routine = routine.and_then(|(id, it)| Some((id, self.extent_after(it, chunk, next)?)));
        }
        (self.statement, self.named_queries) = outer;
        ids
    }

    /// The names in a Jinja expression, and the SQL that it holds in strings and blocks.
    fn template_terms(&mut self, value: &'d Expr, terms: &mut Vec<Term>) {
        let name = match &value.form {
            Form::Sql(body) => {
                for id in self.body(body) {
                    let query = self.emitter.builder.file.sql.statement(id).queries[0];
                    terms.push(self.query_term(query));
                }
                None
            }
            Form::Keyword(name, inner) => {
                return self.given_to(Some(self.text(*name)), |this| {
                    this.template_terms(inner, terms)
                });
            }
            Form::Name => Some(value.span),
            Form::Macro { name, .. } | Form::Dispatch { name, .. } => Some(*name),
            _ => None,
        };
        terms.extend(name.map(|it| Term::new(TermKind::Template, self.text(it))));
        (value.operands().iter()).for_each(|it| self.template_terms(it, terms));
        terms.extend(self.setting(value));
        if !terms.is_empty() {
            terms.extend(self.shift(value));
        }
    }

    /// Whether a routine's body goes on after these clauses, which `separator` ends.
    fn extent_after(
        &self,
        extent: Extent,
        chunk: &[Clause],
        separator: Option<Span>,
    ) -> Option<Extent> {
        let separator = separator?;
        let is_quote = self.text(separator).starts_with('$');
        let lines = self.emitter.gap(chunk[0].span, separator).lines();
        let code = lines.map(|it| it.split_once("--").map_or(it, |it| it.0));
        let mut words = code.flat_map(str::split_whitespace);
        // MySQL's `DECLARE CONTINUE HANDLER FOR .. BEGIN` opens a block of its own.
        let mut handler = words.clone().skip_while(|it| !is_one_of(it, "handler"));
        let opened = usize::from(handler.any(|it| is_one_of(it, "begin")));
        match extent {
            Extent::Statement if is_quote => Some(Extent::Quoted),
            Extent::Statement => {
                let opens = |it: &str| is_one_of(it, "begin declare");
                words.any(opens).then_some(Extent::Block(opened))
            }
            Extent::Quoted => (!is_quote).then_some(extent),
            Extent::Block(open) => {
                let is_end = words.next().is_some_and(|it| is_one_of(it, "end"));
                let is_inner = |it: &str| is_one_of(it, "if loop while for case try catch repeat");
                let closed = usize::from(is_end && !words.next().is_some_and(is_inner));
                (open + opened).checked_sub(closed).map(Extent::Block)
            }
        }
    }

    /// Divides what stands between two semicolons: a routine's head is followed by its first
    /// statement, and some dialects need no semicolons.
    fn split(&self, chunk: &'d [Clause]) -> Vec<&'d [Clause]> {
        use ClauseKind::*;
        let mut statements = Vec::new();
        let (mut start, mut verb) = (0, None);
        let mut is_routine = false;
        for (index, clause) in chunk.iter().enumerate().skip(1) {
            if clause.kind == Fragment {
                statements.push(&chunk[start..index]);
                (start, verb, is_routine) = (index, None, false);
                continue;
            }
            let previous = &chunk[index - 1];
            let is_action = matches!(previous.kind, Matched | NotMatched | Conflict);
            let starts = match clause.kind {
                Define => verb != Some(Define) || self.starts_definition(previous, clause),
                // The events of a trigger: `BEFORE INSERT OR UPDATE ON t`.
                Insert | Update | Delete if is_routine && self.is_event(clause) => false,
                Insert | Replace | Update | Delete | Merge => !is_action,
                Select | With | Set | Declare if is_routine => true,
                Select => matches!(verb, None | Some(Declare | Report)),
                Declare | Report => true,
                _ => false,
            };
            if starts && verb.is_some() {
                statements.push(&chunk[start..index]);
                start = index;
            }
            if starts {
                verb = Some(clause.kind);
                is_routine = false;
            }
            is_routine |= clause.kind == Define && self.object(clause).0 == Object::Routine;
        }
        let is_empty = chunk.len() == 1 && chunk[0].items.is_empty();
        statements.extend((!is_empty).then_some(&chunk[start..]));
        statements
    }

    fn statement(&mut self, clauses: &'d [Clause]) -> StatementId {
        let written = clauses.iter().flat_map(|clause| {
            let ends = [clause.items.first(), clause.items.last()];
            let keywords = (clause.kind != ClauseKind::Fragment).then_some(clause.span);
            ends.into_iter()
                .flatten()
                .map(|it| it.span())
                .chain(keywords)
        });
        let span = written.reduce(Span::to).unwrap_or_default();
        let first = clauses.iter().find(|it| it.kind != ClauseKind::Fragment);
        let node = match self.host {
            Some(host) => host.first_text,
            None => self.anchor(first.map_or(span, |it| it.span)),
        };
        let span = self.emitter.place(span);
        let is_vacuum = first.is_some_and(|it| self.emitter.spells(it.span, "vacuum"));
        let reports = |it: &Clause| it.kind == ClauseKind::Report && !is_vacuum;
        let statements = &mut self.emitter.builder.file.sql.statements;
        self.statement = StatementId(statements.len() as u32);
        statements.push(Statement {
            verb: Verb::Fragment,
            span,
            node,
            string: self.host.map(|it| it.whole),
            target: None,
            object: Object::Other,
            replaces: false,
            redefined: Vec::new(),
            fires_on: None,
            executes: None,
            routine: None,
            enclosing: None,
            is_assertion: self.is_test || first.is_some_and(reports),
            queries: Vec::new(),
            upserts: Vec::new(),
        });
        self.named_queries.clear();
        let result = self.new_query(None, None);
        self.query(result).is_result = true;
        if !self.definition(clauses, result) {
            self.clauses(clauses, result);
        }
        // Its rows are kept, though not under a name that other statements can be linked to.
        if self.current().verb == Verb::Select && self.has_into(clauses) {
            self.current().object = Object::Table;
        }
        self.statement
    }

    fn new_query(&mut self, head: Option<QueryId>, outer: Option<QueryId>) -> QueryId {
        let queries = &mut self.emitter.builder.file.sql.queries;
        let id = QueryId(queries.len() as u32);
        queries.push(Query {
            statement: self.statement,
            head: head.unwrap_or(id),
            outer,
            is_result: head.is_some_and(|it| queries[it.index()].is_result),
            columns: Vec::new(),
            sources: Vec::new(),
            outputs: Vec::new(),
            width: 0,
            is_grouped: false,
            conditions: Vec::new(),
            keys: Vec::new(),
        });
        self.current().queries.push(id);
        id
    }

    /// A new query over the statement's own target, to hold that table's keys.
    fn target_query(&mut self) -> QueryId {
        let id = self.new_query(None, None);
        self.read_target(id, "");
        id
    }

    fn read_target(&mut self, query: QueryId, alias: &str) {
        let (rows, alias) = (Rows::Target, alias.into());
        self.query(query).sources.push(Source { rows, alias });
    }

    fn set_verb(&mut self, verb: Verb, target: Option<Table>) {
        let statement = self.current();
        if matches!(statement.verb, Verb::Fragment | Verb::Select) {
            (statement.verb, statement.target) = (verb, target);
        }
    }

    fn current(&mut self) -> &mut Statement {
        &mut self.emitter.builder.file.sql.statements[self.statement.index()]
    }

    fn query(&mut self, id: QueryId) -> &mut Query {
        &mut self.emitter.builder.file.sql.queries[id.index()]
    }

    /// A node to point at, through which nothing flows.
    fn anchor(&mut self, span: Span) -> NodeId {
        let node = self.emitter.leaf(Kind::Opaque, "", span);
        if let Some(parent) = self.parent {
            self.emitter.builder.attach(node, parent);
        }
        node
    }

    /// A node to report, named for its model. A finding's fingerprint holds its name, its function
    /// and its destination.
    fn order_call(&mut self, name: &str, span: Span) -> NodeId {
        let call = self
            .emitter
            .leaf(Kind::Call, &format!("{SQL}.order.{name}"), span);
        let named = (self.destination).map(|it| self.emitter.node(Kind::Named, it, span, &[call]));
        if let Some(parent) = self.parent {
            self.emitter.builder.attach(named.unwrap_or(call), parent);
        }
        call
    }

    fn upsert(&mut self, kind: UpsertKind, name: &str, at: Span, query: QueryId, has_hole: bool) {
        let node = self.order_call(name, at);
        self.current().upserts.push(Upsert {
            kind,
            query,
            has_hole,
            node,
        });
    }

    fn given_to<T>(&mut self, name: Option<&'d str>, outline: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.destination;
        self.destination = name.or(outer);
        let result = outline(self);
        self.destination = outer;
        result
    }

    fn assign(&mut self, variable: Span, value: Value) {
        let name = self.emitter.variable_name(variable).into();
        self.emitter.builder.file.sql.variables.push((name, value));
    }

    fn text(&self, span: Span) -> &'d str {
        self.emitter.source(span)
    }

    /// Whether the expression is one of these unquoted words, or a call of one.
    fn is_word(&self, expr: &Expr, words: &str) -> bool {
        match expr.form {
            Form::Word { name, is_bare } => is_bare && is_one_of(self.text(name), words),
            Form::Call { name, .. } => is_one_of(self.text(name), words),
            _ => false,
        }
    }

    fn is_in_dbt_project(&self) -> bool {
        matches!(self.emitter.home, Home::File { package, .. } if !package.is_empty())
    }
}

/// Whether a list of words with spaces between them has this one, in any case.
pub(super) fn is_one_of(word: &str, words: &str) -> bool {
    let mut words = words.as_bytes().split(|it| *it == b' ');
    words.any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether the brackets hold a statement rather than a list of values.
fn holds_query(expr: &Expr) -> bool {
    use ClauseKind::*;
    let is_verb = |it: &Clause| matches!(it.kind, Select | Values | Insert | Update | Delete);
    match (&expr.form, expr.clauses()) {
        (Form::Sql(_), _) => false,
        (Form::Group(_), [only]) => only.parts().next().is_some_and(holds_query),
        (_, clauses) => clauses.iter().any(is_verb),
    }
}
