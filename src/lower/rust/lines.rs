//! Tokens' places as byte ranges.
//!
//! proc-macro2 counts characters, and keeps a tree of every offset that it has turned into bytes.
//! A line and a column cost a fraction of that, and in ASCII a column counts bytes too.

use proc_macro2::LineColumn;

use crate::ir::Span;

/// Where each line of a text starts, if the line is all ASCII. The default knows no line.
#[derive(Default)]
pub struct Lines(Vec<Option<u32>>);

impl Lines {
    /// `text` must have the lines of the text that was lexed.
    pub fn new(text: &str) -> Self {
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
        let mut next = 0;
        let line = |end: usize| {
            let start = std::mem::replace(&mut next, end + 1);
            text[start..end].is_ascii().then_some(start as u32)
        };
        Self(ends.map(line).collect())
    }

    pub fn span(&self, span: proc_macro2::Span) -> Span {
        let offset = |at: LineColumn| Some((*self.0.get(at.line - 1)?)? + at.column as u32);
        match (offset(span.start()), offset(span.end())) {
            (Some(start), Some(end)) => Span { start, end },
            _ => super::span(span),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_columns_give_the_lexers_own_ranges() {
        let text = "\u{feff}a b\r\nc \"é\nd\" e\n\n  (f\n\"€\") g\nh";
        let lines = Lines::new(text);
        for token in text.parse::<proc_macro2::TokenStream>().unwrap() {
            assert_eq!(lines.span(token.span()), super::super::span(token.span()));
        }
    }
}
