//! Where a statement starts although no semicolon ends the one before, as T-SQL allows.

use super::clauses::Parser;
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

impl Parser<'_> {
    /// Whether the next token cannot go on with the current statement.
    pub fn starts_next_statement(&self, progress: Progress) -> bool {
        use ClauseKind::*;
        let keyword = || self.keyword().map(|it| it.0);
        let has_variable = self.lexeme(1) == Some(Lexeme::NamedParameter);
        match (progress, self.peek(0), self.peek(1)) {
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
            "drop" | "truncate" => self.peek(1) == "table",
            "exec" => {
                matches!(self.lexeme(1), Some(Lexeme::Word | Lexeme::Quoted))
                    && self.peek(2) != "="
                    && !matches!(self.peek(1), "from" | "as" | "on" | "where" | "join")
            }
            _ => false,
        }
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
