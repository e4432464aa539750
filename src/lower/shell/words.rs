//! Words: text with expansions in it.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::ir::{Kind, NodeId, Operator};
use crate::lower::sql;
use crate::lower::trees::children;

/// The parts of a word that the shell computes.
fn expansions(word: Syntax) -> Vec<Syntax> {
    let is_expansion =
        |it: Syntax| it.kind().ends_with("expansion") || it.kind().ends_with("substitution");
    let (mut pending, mut found) = (vec![word], Vec::new());
    while let Some(part) = pending.pop() {
        match is_expansion(part) {
            true => found.push(part),
            false => pending.extend(children(part).into_iter().rev()),
        }
    }
    found
}

/// The word without quotes, and with `$` for each expansion.
pub fn spelled(word: Syntax, text: &str) -> String {
    let (mut spelled, mut at) = (String::new(), word.start_byte());
    for part in expansions(word) {
        let written = &text[part.byte_range()];
        let start = part.end_byte() - written.trim_start().len();
        spelled.extend([&text[at..start], "$"]);
        at = part.end_byte();
    }
    (spelled + &text[at..word.end_byte()]).replace(['"', '\'', '\\'], "")
}

impl<'t> Lowerer<'_, 't> {
    /// What a word computes. A word of SQL keeps its text too, for the front end of SQL.
    pub(super) fn word(&mut self, word: Syntax<'t>, may_be_sql: bool) -> Option<NodeId> {
        let written = self.source(word);
        let bare = written.trim_start_matches(['"', '\'']);
        if !may_be_sql || !sql::is_statement(bare.trim_end_matches('"')) && !sql::has_query(bare) {
            let parts = expansions(word).into_iter();
            let values = Vec::from_iter(parts.filter_map(|it| self.expansion(it)));
            return match values[..] {
                [only] => Some(only),
                _ => self.over(Kind::Opaque, word, &values),
            };
        }
        let margin = usize::from(word.kind().ends_with("string") && written.len() > 1);
        let mut at = self.text.ceil_char_boundary(word.start_byte() + margin);
        let last = self.text.floor_char_boundary(word.end_byte() - margin);
        let mut parts = Vec::new();
        for part in expansions(word).into_iter().map(Some).chain([None]) {
            let end = part.map_or(last, |it| it.start_byte()).max(at);
            let text = self.text[at..end]
                .replace("\\\n", " \n")
                .replace("\\\"", "\"");
            parts.push(
                self.builder
                    .named(Kind::Text, &text, self.span(at..end), &[]),
            );
            let Some(part) = part else { break };
            let value = self.expansion(part);
            parts.push(value.unwrap_or_else(|| self.node(Kind::Opaque, "", part, &[])));
            at = part.end_byte();
        }
        self.over(Kind::Template, word, &parts)
    }

    fn expansion(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        self.nested(|this| match (it.kind(), this.templated) {
            // The front end of SQL reads Jinja.
            ("expansion", Some(text)) if text[it.byte_range()].trim().starts_with("{{") => {
                Some(this.node(Kind::Text, &text[it.byte_range()], it, &[]))
            }
            ("simple_expansion" | "expansion", _) => this.parameter(it),
            ("arithmetic_expansion", _) => this.arithmetic(it),
            _ => {
                let commands = children(it).into_iter();
                let values = Vec::from_iter(commands.filter_map(|it| this.statement(it)));
                this.over(Kind::Opaque, it, &values)
            }
        })
    }

    /// `$day`, `${day:0:4}` or `${day:-default}`
    fn parameter(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        let parts = children(it);
        let (first, rest) = parts.split_first()?;
        let name = first.child_by_field_name("name").unwrap_or(*first);
        let mut values = vec![self.variable(self.source(name), it)];
        let operator = it.child_by_field_name("operator").map(|it| it.kind());
        let is_default = matches!(operator, Some(":-" | "-" | ":=" | "="));
        for part in rest {
            let value = self.word(*part, false);
            values.extend(value.map(|value| match is_default {
                true => self.pass_to("caller.default", *part, value),
                false => value,
            }));
        }
        match values[..] {
            [only] => Some(only),
            _ => self.over(Kind::Opaque, it, &values),
        }
    }

    fn arithmetic(&mut self, it: Syntax<'t>) -> Option<NodeId> {
        let operator = it.child_by_field_name("operator").map(|it| it.kind());
        let kind = match (it.kind(), operator) {
            ("number", _) => return Some(self.node(Kind::Number, self.source(it), it, &[])),
            ("variable_name" | "word", _) => return Some(self.variable(self.source(it), it)),
            ("binary_expression", Some("-")) => Kind::Operator(Operator::Subtract),
            ("binary_expression", Some("+")) => Kind::Operator(Operator::Add),
            ("binary_expression", Some("*" | "/" | "%")) => Kind::Operator(Operator::Scale),
            ("binary_expression" | "parenthesized_expression" | "arithmetic_expansion", _) => {
                Kind::Opaque
            }
            _ => return self.word(it, false),
        };
        let operands = Vec::from_iter(children(it).into_iter().map(|operand| {
            let value = self.nested(|this| this.arithmetic(operand));
            value.unwrap_or_else(|| self.node(Kind::Opaque, "", operand, &[]))
        }));
        let result = self.over(kind, it, &operands)?;
        // Seconds that are divided by those of a day or an hour count days or hours.
        let divisor = it.child_by_field_name("right").map(|it| self.source(it));
        Some(match (operator, divisor) {
            (Some("/"), Some("86400" | "3600")) => self.pass_to("seconds.to_date", it, result),
            _ => result,
        })
    }
}
