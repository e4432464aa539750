//! Where a statement starts although no semicolon ends the one before, as T-SQL allows.

use super::clauses::{Parser, Piece};
use super::lexer::Lexeme;
use crate::lower::sql::syntax::ClauseKind;

/// How far the current statement has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// It lacks a clause, as `INSERT INTO t (a)` does.
    Incomplete,
    /// It could end here.
    Complete,
    /// It has no clauses at all, as `EXEC load 1` and `DROP TABLE t`.
    Command,
    /// It is Oracle's `INSERT ALL`, whose query follows its `VALUES`.
    InsertAll,
}

impl Progress {
    /// Once a clause of this kind has begun.
    pub fn with(self, kind: ClauseKind) -> Self {
        use ClauseKind::*;
        match kind {
            Values if self == Self::InsertAll => self,
            Select | Values | Set | Delete | Declare | Report => Self::Complete,
            Fragment | With | Insert | Replace | Update | Merge | Define => Self::Incomplete,
            _ => self,
        }
    }
}

/// Whether the tokens have something that only T-SQL has, such as `DECLARE @day` or `PRINT 'done'`.
pub fn is_t_sql(pieces: &[Piece], text: &str) -> bool {
    let is_variable = |it: &Piece| text[it.span.range()].starts_with('@');
    (0..pieces.len()).any(|at| match (pieces[at].text, &pieces[at + 1..]) {
        ("declare", [next, ..]) => is_variable(next),
        ("print", [next, ..]) => next.lexeme == Lexeme::Text,
        ("set", [next, ..]) => next.text == "nocount",
        // The first parameter follows the name, as in `PROCEDURE dw.load (@day date)`.
        ("proc" | "procedure" | "function", rest) => {
            let mut head = rest.iter().take(5).take_while(|it| it.text != ")");
            head.any(is_variable)
        }
        _ => false,
    })
}

impl Parser<'_> {
    /// Whether the next token cannot go on with the current statement.
    pub fn starts_next_statement(&self, progress: Progress) -> bool {
        use ClauseKind::*;
        let keyword = || self.keyword().map(|it| it.0);
        let has_variable = self.lexeme(1) == Some(Lexeme::NamedParameter);
        match (progress, self.peek(0), self.peek(1)) {
            // `CREATE PROCEDURE load AS TRUNCATE TABLE sales`
            (Progress::Incomplete, "drop" | "truncate" | "exec", _) if self.is_definition => {
                matches!(self.previous(), "as" | "begin") && self.starts_command()
            }
            (Progress::Incomplete | Progress::InsertAll, ..) => false,
            (_, "select", _) => !self.expects_query(),
            (_, "set" | "if" | "while", _) if has_variable => true,
            (_, "if", "object_id") => true,
            (_, "begin" | "end", "try" | "catch" | "tran" | "transaction") => true,
            _ if self.starts_command() => true,
            (Progress::Command, ..) => matches!(
                keyword(),
                Some(Insert | Update | Delete | Merge | Define | Declare | Report)
            ),
            (_, word, _) => word == "declare" && has_variable,
        }
    }

    pub fn starts_command(&self) -> bool {
        match self.peek(0) {
            _ if self.is_t_sql && self.starts_t_sql_command() => true,
            "drop" | "truncate" => self.peek(1) == "table",
            "exec" => {
                matches!(self.lexeme(1), Some(Lexeme::Word | Lexeme::Quoted))
                    && self.peek(2) != "="
                    && !matches!(self.peek(1), "from" | "as" | "on" | "where" | "join")
            }
            _ => false,
        }
    }

    /// In other dialects these words may be columns or functions, as `close` and `if(a, b, c)` are.
    fn starts_t_sql_command(&self) -> bool {
        match self.peek(0) {
            // `DROP TABLE IF EXISTS sales`
            "if" => self.peek(1) != "exists" || self.peek(2) == "(",
            // `OFFSET 10 ROWS FETCH NEXT 10 ROWS ONLY`
            "fetch" => !matches!(self.previous(), "row" | "rows"),
            // `WITH EXECUTE AS OWNER`
            "exec" | "execute" => self.peek(1) != "as",
            "throw" => matches!(
                self.lexeme(1),
                Some(Lexeme::Number | Lexeme::NamedParameter)
            ),
            "break" | "close" | "commit" | "continue" | "dbcc" | "deallocate" | "goto" | "open"
            | "print" | "raiserror" | "return" | "rollback" | "waitfor" | "while" => true,
            _ => false,
        }
    }

    /// Whether a routine's first statement starts here, as in `CREATE PROCEDURE load AS INSERT ..`.
    pub fn starts_routine_body(&self) -> bool {
        self.is_definition
            && self.previous() == "as"
            && matches!(
                self.peek(0),
                "insert" | "delete" | "merge" | "declare" | "set" | "print" | "raiserror"
            )
    }

    fn previous(&self) -> &str {
        self.pieces[..self.at].last().map_or("", |it| it.text)
    }

    /// Whether a query here belongs to what precedes it. A placeholder may stand for `UNION`, and
    /// BigQuery has `|> SELECT`.
    fn expects_query(&self) -> bool {
        match &self.pieces[..self.at] {
            // `UNION ALL BY NAME`
            [.., set, by, _] if by.text == "by" && matches!(set.text, "union" | "all") => true,
            [.., last] => {
                matches!(
                    last.text,
                    "union"
                        | "all"
                        | "distinct"
                        | "except"
                        | "intersect"
                        | "minus"
                        | "as"
                        | "for"
                        | ">"
                ) || matches!(last.lexeme, Lexeme::Placeholder | Lexeme::Output)
            }
            [] => false,
        }
    }
}
