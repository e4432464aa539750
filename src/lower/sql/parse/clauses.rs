//! Sorts SQL tokens into clauses and their items. No grammar is enforced.

use super::boundaries::Progress;
use super::lexer::Lexeme;
use crate::ir::Span;
use crate::limits;
use crate::lower::sql::syntax::{Clause, ClauseKind, Expr, Form, Item};

/// A token, or what Jinja puts in its place.
pub struct Piece<'c> {
    pub lexeme: Lexeme,
    pub span: Span,
    /// A word in lower case, a symbol, or nothing.
    pub text: &'c str,
    /// The length in bytes of the token's last character. It can exceed one when a quote is never
    /// closed.
    pub last_width: u32,
    pub output: Option<Box<Expr>>,
}

pub struct Parser<'c> {
    pub pieces: Vec<Piece<'c>>,
    pub at: usize,
    pub depth: usize,
    /// Whether the statement is a `CREATE` or `ALTER` that has not reached a query.
    pub is_definition: bool,
    /// Whether a statement may end without a semicolon.
    pub finds_boundaries: bool,
    pub is_t_sql: bool,
    pub too_deep: Option<u32>,
}

impl<'c> Parser<'c> {
    pub fn new(pieces: Vec<Piece<'c>>, depth: usize) -> Self {
        Self {
            pieces,
            at: 0,
            depth,
            is_definition: false,
            finds_boundaries: false,
            is_t_sql: false,
            too_deep: None,
        }
    }

    /// The clauses up to the bracket that closes them, or else to the end of the text. Each
    /// statement starts with a `Fragment`.
    pub fn clauses(&mut self, is_enclosed: bool) -> Vec<Clause> {
        let mut clauses = Vec::new();
        let mut clause = self.open(ClauseKind::Fragment, 0);
        let mut item = Item::default();
        let was_definition = self.is_definition;
        let mut progress = Progress::Incomplete;
        while self.at < self.pieces.len() {
            let text = self.peek(0);
            if is_enclosed && matches!(text, ")" | "]" | ";") {
                break;
            }
            // ClickHouse's `ON CLUSTER name` stands between a table's name and its columns.
            if self.is_definition && text == "on" && self.peek(1) == "cluster" {
                self.at = self.pieces.len().min(self.at + 3);
                continue;
            }
            let ends_statement = text == ";" || text.len() > 1 && text.starts_with('$');
            let next = match ends_statement {
                true => Some((ClauseKind::Fragment, 1)),
                false
                    if self.finds_boundaries
                        && !is_enclosed
                        && self.starts_next_statement(progress) =>
                {
                    Some((ClauseKind::Fragment, 0))
                }
                false => self.keyword(),
            };
            let is_first = clause.kind == ClauseKind::Fragment && item.parts.is_empty();
            progress = match next {
                Some((ClauseKind::Insert, _)) if matches!(self.peek(1), "all" | "first") => {
                    Progress::InsertAll
                }
                Some((kind, _)) => progress.with(kind),
                None if is_first && self.starts_command() => Progress::Command,
                None => progress,
            };
            if next.is_some() || text == "," {
                let item = std::mem::take(&mut item);
                clause
                    .items
                    .extend((!item.parts.is_empty()).then_some(item));
            }
            match next {
                Some((kind, length)) => {
                    clauses.push(std::mem::replace(&mut clause, self.open(kind, length)));
                    self.is_definition = match kind {
                        ClauseKind::Define => true,
                        ClauseKind::Fragment | ClauseKind::Select => false,
                        _ => self.is_definition,
                    };
                }
                None if text == "as" => self.alias(&mut item),
                None if clause.kind == ClauseKind::Select && self.names_column_first(&item) => {
                    item.alias = Some(self.name(0));
                    self.at += 2;
                }
                None => self.part(&mut item.parts),
            }
        }
        clause
            .items
            .extend((!item.parts.is_empty()).then_some(item));
        clauses.push(clause);
        self.is_definition = was_definition;
        clauses
    }

    /// Takes at least one token.
    pub fn part(&mut self, parts: &mut Vec<Expr>) {
        match self.comparison() {
            Some(part) => parts.push(part),
            None => self.at += 1,
        }
    }

    fn open(&mut self, kind: ClauseKind, length: usize) -> Clause {
        let span = self.span(0).to(self.span(length.saturating_sub(1)));
        self.at += length;
        let items = Vec::new();
        Clause { kind, span, items }
    }

    /// T-SQL's `SELECT loaded_at = getdate()`. With an alias after it, the same text is a comparison.
    fn names_column_first(&self, item: &Item) -> bool {
        let is_name = matches!(self.lexeme(0), Some(Lexeme::Word | Lexeme::Quoted));
        if !is_name || self.peek(1) != "=" || !item.parts.is_empty() || item.alias.is_some() {
            return false;
        }
        let mut depth = 0;
        let rest = self.pieces[self.at..].iter().map(|it| it.text);
        let mut outermost = rest.filter(|text| {
            depth += i32::from(matches!(*text, "(" | "case"));
            depth -= i32::from(matches!(*text, ")" | "end"));
            depth <= 0
        });
        let end =
            outermost.find(|it| matches!(*it, "," | ";" | "from" | "select" | "as" | "and" | "or"));
        !matches!(end, Some("as" | "and" | "or"))
    }

    fn alias(&mut self, item: &mut Item) {
        self.at += 1;
        let is_name = matches!(self.lexeme(0), Some(Lexeme::Word | Lexeme::Quoted));
        // A definition goes on with a query or a computed column, and `AS OF` with a time.
        let is_other = self.is_definition || self.peek(0) == "of" || self.peek(1) == "(";
        if is_name && !is_other && self.keyword().is_none() {
            item.alias = Some(self.name(0));
            self.at += 1;
        }
    }

    /// The clause that starts here, and how many words introduce it.
    pub fn keyword(&self) -> Option<(ClauseKind, usize)> {
        use ClauseKind::*;
        if self.lexeme(0) != Some(Lexeme::Word) {
            return None;
        }
        let previous = self
            .at
            .checked_sub(1)
            .map_or(";", |it| self.pieces[it].text);
        let (next, third) = (self.peek(1), self.peek(2));
        // Words that not every dialect reserves are columns where a value is expected.
        let is_column = matches!(next, "," | ")" | "." | "=" | "<" | ">" | "from" | "as")
            || matches!(previous, "," | "as" | "select" | "by" | "=")
                && !self.starts_routine_body();
        let starts_statement = matches!(previous, ";" | "begin" | "then" | "else" | "loop" | "go")
            || previous.starts_with('$')
            || previous.is_empty()
            || matches!(self.lexeme(1), Some(Lexeme::Text | Lexeme::NamedParameter));
        Some(match self.peek(0) {
            "select" => (Select, 1),
            "from" if previous != "distinct" => (From, 1),
            "join" => (From, 1),
            "using" if next != "ttl" && next != "timestamp" => (From, 1),
            "where" | "having" | "qualify" | "prewhere" => (Where, 1),
            "group" if next == "by" => (GroupBy, 2),
            "order" | "partition" | "cluster" | "distribute" | "sort" if next == "by" => {
                (OrderBy, 2)
            }
            "on" if next == "conflict" => (Conflict, 2),
            "on" if next == "duplicate" && self.peek(3) == "update" => (DuplicateKey, 4),
            "on" if !self.is_definition && !matches!(next, "update" | "delete") => (On, 1),
            "when" if next == "matched" => (Matched, 2),
            "when" if next == "not" && third == "matched" => (NotMatched, 3),
            "with" if !self.is_definition && (third == "as" || next == "recursive") => (With, 1),
            "delete" if next == "from" => (Delete, 2),
            // A task's or a procedure's statement follows `AS`.
            "insert" if next == "into" => (Insert, 1),
            "merge" if next == "into" => (Merge, 1),
            "update" if previous == "as" && self.is_definition => (Update, 1),
            _ if is_column => return None,
            "values" if previous != "=" && !self.is_incoming_value() => (Values, 1),
            "insert" if next == "or" && third == "replace" => (Replace, 3),
            "replace" | "upsert" if next == "into" => (Replace, 2),
            "insert" => (Insert, 1),
            "merge" if next != "(" => (Merge, 1),
            "update" if !matches!(previous, "on" | "for") => (Update, 1),
            "delete" if previous != "on" => (Delete, 1),
            "set" if !matches!(next, "default" | "null" | "options") && previous != "character" => {
                (Set, 1)
            }
            "create" | "alter" => (Define, 1),
            "declare" => (Declare, 1),
            "print" | "raiserror" | "throw" if self.is_t_sql && self.starts_command() => {
                (Report, 1)
            }
            "assert" | "raise" | "print" | "raiserror" | "optimize" | "vacuum"
                if starts_statement =>
            {
                (Report, 1)
            }
            _ => return None,
        })
    }

    /// MySQL's `VALUES(column)` as an operand.
    fn is_incoming_value(&self) -> bool {
        let previous = self.at.checked_sub(1).map_or("", |it| self.pieces[it].text);
        matches!(self.lexeme(2), Some(Lexeme::Word | Lexeme::Quoted))
            && self.peek(3) == ")"
            && matches!(
                previous,
                "(" | ">" | "<" | ">=" | "<=" | "+" | "when" | "then" | "else"
            )
    }

    /// What stands in the brackets that open here, and their span.
    pub fn enclosed(&mut self) -> (Vec<Clause>, Span) {
        let open = self.span(0);
        self.at += 1;
        let clauses = self.nested(|this| Some(this.clauses(true)));
        if clauses.is_some() && matches!(self.peek(0), ")" | "]") {
            self.at += 1;
        }
        (clauses.unwrap_or_default(), self.since(open))
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth >= limits::SQL_NESTING {
            self.too_deep = self.too_deep.or(Some(self.span(0).start));
            return None;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn peek(&self, ahead: usize) -> &'c str {
        self.pieces.get(self.at + ahead).map_or("", |it| it.text)
    }

    pub fn lexeme(&self, ahead: usize) -> Option<Lexeme> {
        self.pieces.get(self.at + ahead).map(|it| it.lexeme)
    }

    pub fn span(&self, ahead: usize) -> Span {
        let piece = self.pieces.get(self.at + ahead).or(self.pieces.last());
        piece.map(|it| it.span).unwrap_or_default()
    }

    /// A token's span without its quotes.
    pub fn name(&self, ahead: usize) -> Span {
        let Span { start, end } = self.span(ahead);
        match self.lexeme(ahead) {
            Some(Lexeme::Quoted | Lexeme::Text) if end - start > 1 => Span {
                start: start + 1,
                end: end - self.pieces[self.at + ahead].last_width,
            },
            _ => Span { start, end },
        }
    }

    /// From `start` to the end of the last token that was taken.
    pub fn since(&self, start: Span) -> Span {
        let last = self.at.checked_sub(1).and_then(|it| self.pieces.get(it));
        last.map_or(start, |it| start.to(it.span))
    }

    pub fn take(&mut self, text: &str) -> bool {
        let is_next = self.peek(0) == text;
        self.at += usize::from(is_next);
        is_next
    }

    /// Takes one token, as this form.
    pub fn leaf(&mut self, form: Form) -> Expr {
        let span = self.span(0);
        self.at += 1;
        Expr { form, span }
    }
}
