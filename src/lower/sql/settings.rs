//! `dbt_project.yml`: its paths, and the SQL in its variables and hooks.
//!
//! The file may hold bare Jinja, which is not YAML, and findings need the place of each value. So it
//! is read line by line, for the block style that dbt's own template uses.

use std::ops::Range;

use super::parse;
use super::syntax::{Document, Expr, Form, Statement, span};
use super::words::WORDS;

pub const FILE_NAME: &str = "dbt_project.yml";

/// A scalar, or one element of a list.
pub struct Entry<'t> {
    /// The keys that lead to it, outermost first.
    pub keys: Vec<&'t str>,
    /// Without its quotes.
    pub value: Range<usize>,
}

pub fn entries(text: &str) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    let mut keys: Vec<(usize, &str)> = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let line = text[at..].split('\n').next().unwrap_or_default();
        let line_end = at + line.len();
        let mut rest = line.trim_start();
        let mut indent = line.len() - rest.len();
        if rest.is_empty() || rest.starts_with('#') {
            at = line_end + 1;
            continue;
        }
        if let Some(element) = rest.strip_prefix("- ") {
            (rest, indent) = (element.trim_start(), indent + 1);
        }
        keys.retain(|it| it.0 < indent);
        if let Some((key, value)) = rest.split_once(':').filter(|(key, value)| {
            !key.contains([' ', '{', '[']) && value.chars().next().is_none_or(char::is_whitespace)
        }) {
            keys.push((indent, key.trim_matches(['"', '\'', '+'])));
            rest = value.trim_start();
        }
        let (values, end) = values(text, line_end - rest.len(), indent);
        entries.extend(values.into_iter().map(|value| Entry {
            keys: keys.iter().map(|it| it.1).collect(),
            value,
        }));
        at = end + text[end..].find('\n').unwrap_or(text.len()) + 1;
    }
    entries
}

/// The scalars of the value that starts at `start`, and where it ends.
fn values(text: &str, start: usize, indent: usize) -> (Vec<Range<usize>>, usize) {
    let line = text[start..].split('\n').next().unwrap_or_default();
    match line.chars().next() {
        None | Some('#') => (Vec::new(), start),
        Some('|' | '>') => {
            let first = start + line.len();
            let is_inside =
                |it: &&str| it.trim().is_empty() || it.len() - it.trim_start().len() > indent;
            let lines = text[first..].split('\n').skip(1).take_while(is_inside);
            let end = first + lines.map(|it| it.len() + 1).sum::<usize>();
            (Vec::from_iter(Some(first..end)), end)
        }
        Some('[') => {
            let (mut elements, mut at) = (Vec::new(), start + 1);
            loop {
                let rest =
                    text[at..].trim_start_matches(|it: char| it.is_whitespace() || it == ',');
                at = text.len() - rest.len();
                if rest.is_empty() || rest.starts_with(']') {
                    return (elements, at);
                }
                let (element, end) = scalar(text, at, &[',', ']', '\n']);
                elements.push(element);
                at = end;
            }
        }
        Some(_) => {
            let (value, end) = scalar(text, start, &['\n']);
            (vec![value], end)
        }
    }
}

fn scalar(text: &str, start: usize, ends: &[char]) -> (Range<usize>, usize) {
    let bytes = text.as_bytes();
    let quote = bytes[start];
    if quote != b'"' && quote != b'\'' {
        let written = text[start..].split(ends).next().unwrap_or_default();
        let value = written.split(" #").next().unwrap_or_default().trim_end();
        return (start..start + value.len(), start + written.len());
    }
    let mut at = start + 1;
    while at < bytes.len() {
        at += match (bytes[at], bytes.get(at + 1)) {
            (b'\\', Some(b'"' | b'\\')) if quote == b'"' => 2,
            (b'\'', Some(b'\'')) if quote == b'\'' => 2,
            (byte, _) if byte == quote => return (start + 1..at, at + 1),
            _ => 1,
        };
    }
    (start + 1..at, at)
}

/// A variable's value is a default, since `--vars` overrides it. Hooks and predicates run as written.
pub(super) fn document(text: &str) -> Document {
    let mut document = Document::default();
    for Entry { keys, value } in entries(text) {
        let sql = &text[value.clone()];
        let is_variable = keys.first() == Some(&"vars");
        let is_code = keys.iter().any(|key| {
            key.starts_with("on-run") || key.ends_with("hook") || key.ends_with("predicates")
        });
        if !(is_variable || is_code) || !(sql.contains("{{") || WORDS.may_matter(sql)) {
            continue;
        }
        let span = span(value.clone());
        let held = parse::document(text, value);
        document.arms.extend(held.arms);
        let form = Form::Sql(held.body.into());
        let mut value = Expr { form, span };
        if is_variable {
            let form = Form::Parameter { is_named: true };
            value = Expr::fallback(Expr { form, span }, value);
        }
        document.body.statements.push(Statement::Evaluate {
            value,
            is_condition: true,
        });
    }
    document
}
