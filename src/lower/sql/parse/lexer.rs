//! Splits SQL of any dialect into tokens. It accepts every text.

use std::ops::Range;

use super::tags::{Tag, TagKind};
use crate::catalog::Fact;
use crate::lower::sql::words::WORDS;

/// The first byte of an output tag in masked text.
const OUTPUT: u8 = 1;
/// Its other bytes.
const FILLER: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Word,
    /// A name in double quotes, backticks or T-SQL's square brackets. Some dialects mean a string by it.
    Quoted,
    Text,
    Number,
    /// `@name`, `:name`, `$name`, `${name}`, `{name}` or `%(name)s`.
    NamedParameter,
    /// `$1`, `?`, `%s` or `{}`.
    Placeholder,
    /// A Jinja output tag.
    Output,
    Symbol,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub lexeme: Lexeme,
    pub range: Range<usize>,
}

#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    /// Where the first quote or comment starts that is never closed.
    pub unclosed: Option<usize>,
}

/// The text in lower case and with its tags and odd spaces blanked out, byte for byte.
pub fn mask(text: &str, tags: &[Tag]) -> String {
    let mut code = String::with_capacity(text.len());
    for tag in tags {
        code.push_str(&text[code.len()..tag.range.start]);
        let (first, rest) = match tag.kind {
            TagKind::Output => (OUTPUT, FILLER),
            _ => (b' ', b' '),
        };
        code.push(first.into());
        code.extend(std::iter::repeat_n(char::from(rest), tag.range.len() - 1));
    }
    code.push_str(&text[code.len()..]);
    code.make_ascii_lowercase();
    // A query that is pasted from a page or a chat may have spaces that do not break.
    code.replace('\u{a0}', "  ")
        .replace(['\u{202f}', '\u{3000}'], "   ")
}

/// The tokens of masked text.
pub fn lex(code: &str) -> Lexed {
    let mut lexer = Lexer {
        bytes: code.as_bytes(),
        lexed: Lexed::default(),
        missing_closers: Vec::new(),
        hint_end: None,
    };
    let mut at = 0;
    while at < code.len() {
        let (lexeme, end) = lexer.next(at);
        let range = at..end;
        (lexer.lexed.tokens).extend(lexeme.map(|lexeme| Token { lexeme, range }));
        at = end;
    }
    lexer.lexed
}

struct Lexer<'t> {
    bytes: &'t [u8],
    lexed: Lexed,
    /// Closing marks that were sought in vain, and so need not be sought again.
    missing_closers: Vec<&'static [u8]>,
    /// Where the `*/` of a hint that is read as code stands.
    hint_end: Option<usize>,
}

impl Lexer<'_> {
    /// The token at `at`, or nothing for white space and comments, and its end.
    fn next(&mut self, at: usize) -> (Option<Lexeme>, usize) {
        let before = at.checked_sub(1).map_or(b'\n', |it| self.bytes[it]);
        let (lexeme, end) = match (self.bytes[at], self.byte(at + 1)) {
            (byte, _) if byte.is_ascii_whitespace() => {
                return (None, self.run(at, |it| it.is_ascii_whitespace()));
            }
            (b'-', b'-') => return (None, self.line_end(at)),
            (b'#' | b'/', _) if self.starts_comment(at) => return (None, self.line_end(at)),
            (b'/', b'*') if self.is_state_hint(at) => {
                self.hint_end = self.delimited(at, 2, b"*/").checked_sub(2);
                return (None, at + 3);
            }
            (b'*', b'/') if self.hint_end == Some(at) => return (None, at + 2),
            (b'/', b'*') => return (None, self.delimited(at, 2, b"*/")),
            (OUTPUT, _) => (Lexeme::Output, self.run(at + 1, |it| it == FILLER)),
            (b'\'' | b'"' | b'`', _) => self.quoted(at),
            (b'[', _) if let Some(end) = self.bracketed_name(at, before) => (Lexeme::Quoted, end),
            (b'0'..=b'9', _) => (Lexeme::Number, self.run(at, |it| is_word(it) || it == b'.')),
            (byte, _) if is_word(byte) => (
                Lexeme::Word,
                self.run(at, |it| is_word(it) || it == b'$' && before != b'$'),
            ),
            (b'$', b'{') => self.braces(at + 1).unwrap_or((Lexeme::Symbol, at + 1)),
            (b'{', _) => self.braces(at).unwrap_or((Lexeme::Symbol, at + 1)),
            (b'$', next) if next.is_ascii_digit() => {
                (Lexeme::Placeholder, self.run(at + 1, is_word))
            }
            // A dollar-quoted string is nearly always a function's body, so it is read as code.
            (b'$', _) if self.byte(self.run(at + 1, is_word)) == b'$' => {
                (Lexeme::Symbol, self.run(at + 1, is_word) + 1)
            }
            (b'@' | b'$', next) if is_word(next) => {
                (Lexeme::NamedParameter, self.run(at + 1, is_word))
            }
            (b':', next) if is_word(next) && !is_word(before) && !b")]\"".contains(&before) => {
                (Lexeme::NamedParameter, self.run(at + 1, is_word))
            }
            // psql's `:'name'`.
            (b':', b'\'')
                if !is_word(before)
                    && !b"')]\"".contains(&before)
                    && self.byte(at + 2).is_ascii_alphabetic()
                    && self.byte(self.run(at + 2, is_word)) == b'\'' =>
            {
                (Lexeme::NamedParameter, self.run(at + 2, is_word) + 1)
            }
            (b'?', _) => (
                Lexeme::Placeholder,
                self.run(at + 1, |it| it.is_ascii_digit()),
            ),
            (b'%', b's' | b'd') if !is_word(self.byte(at + 2)) => (Lexeme::Placeholder, at + 2),
            (b'%', b'(') if self.bytes[self.run(at + 2, is_word)..].starts_with(b")s") => {
                (Lexeme::NamedParameter, self.run(at + 2, is_word) + 2)
            }
            (b'<' | b'>' | b'!' | b':' | b'=', b'=')
            | (b'<' | b'=' | b'-' | b'>', b'>')
            | (b':', b':')
            | (b'|', b'|') => (Lexeme::Symbol, at + 2),
            _ => (Lexeme::Symbol, at + 1),
        };
        (Some(lexeme), end)
    }

    /// Flink's `/*+ STATE_TTL(..) */` is read as code, unlike other comments.
    fn is_state_hint(&self, at: usize) -> bool {
        let hint = self.bytes[at..].strip_prefix(b"/*+").unwrap_or_default();
        let name = hint.trim_ascii_start().get(.."state_ttl".len());
        name.is_some_and(|it| it.eq_ignore_ascii_case(b"state_ttl"))
    }

    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(b'\n')
    }

    fn run(&self, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
        from + self.bytes[from..]
            .iter()
            .take_while(|it| belongs(**it))
            .count()
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.bytes[from..]).map_or(self.bytes.len(), |it| from + it)
    }

    /// `#` and `//` start a comment in some dialects, and are operators or names in others.
    fn starts_comment(&self, at: usize) -> bool {
        let mut before = self.bytes[..at].iter().rev();
        let previous = before.find(|it| !matches!(it, b' ' | b'\t'));
        let stands_alone = matches!(previous, None | Some(b'\n' | b',' | b';' | b'('));
        match (self.bytes[at], self.byte(at + 1)) {
            (b'#', next) => stands_alone || next.is_ascii_whitespace() || next == b'#',
            (_, next) => next == b'/' && stands_alone,
        }
    }

    /// A placeholder of the host language or of a shell.
    fn braces(&self, open: usize) -> Option<(Lexeme, usize)> {
        let close = self.run(open + 1, |it| is_word(it) || b".:".contains(&it));
        let is_named = self.byte(open + 1).is_ascii_alphabetic();
        let lexeme = match is_named {
            true => Lexeme::NamedParameter,
            false => Lexeme::Placeholder,
        };
        (self.byte(close) == b'}').then_some((lexeme, close + 1))
    }

    /// The end of T-SQL's `[Order Date]`. Other dialects have `items[i]` and `[current_date]`.
    fn bracketed_name(&self, open: usize, before: u8) -> Option<usize> {
        let rest = self.nearby(open + 1);
        let (name, after) = rest.split_at(memchr::memchr(b']', rest)?);
        let is_qualified = before == b'.' || after.starts_with(b"].[");
        let is_subscript = is_word(before) || b")]\"`".contains(&before);
        let is_plain = || {
            let mut words = std::str::from_utf8(name).unwrap_or_default().split(' ');
            name.first()
                .is_some_and(|it| is_word(*it) && !it.is_ascii_digit())
                && words.all(|it| it.bytes().all(is_word) && !WORDS.is_listed(Fact::BareWords, it))
        };
        (is_qualified || !is_subscript && is_plain()).then_some(open + name.len() + 2)
    }

    fn quoted(&mut self, at: usize) -> (Lexeme, usize) {
        let quote = self.bytes[at];
        let word = self.bytes[..at]
            .iter()
            .rev()
            .take(3)
            .take_while(|it| is_word(**it));
        let prefix_length = word.count();
        let is_triple = self.bytes[at..].starts_with(&[quote; 3]);
        let (lexeme, closing): (_, &'static [u8]) = match quote {
            b'"' if is_triple => return (Lexeme::Text, self.delimited(at, 3, b"\"\"\"")),
            // Elsewhere three single quotes open a string that starts with a quote.
            b'\'' if is_triple && (prefix_length == 1 || b"\r\n".contains(&self.byte(at + 3))) => {
                return (Lexeme::Text, self.delimited(at, 3, b"'''"));
            }
            b'\'' => (Lexeme::Text, b"'"),
            b'"' => (Lexeme::Quoted, b"\""),
            _ => (Lexeme::Quoted, b"`"),
        };
        // An apostrophe within a word, as in a comment of a style that is not recognised.
        if prefix_length > 1 && self.byte(at + 1).is_ascii_alphabetic() {
            let has_partner = self.nearby(at + 1).contains(&quote);
            if !has_partner {
                return (Lexeme::Symbol, at + 1);
            }
        }
        let mut from = at + 1;
        while !self.missing_closers.contains(&closing)
            && let Some(offset) = memchr::memchr2(quote, b'\\', &self.bytes[from..])
        {
            let found = from + offset;
            let is_escape = match (self.bytes[found], self.byte(found + 1)) {
                (b'\\', next) => next == b'\\' || next == quote && self.is_closed(found + 2, quote),
                (_, next) if next == quote => true,
                _ => return (lexeme, found + 1),
            };
            from = found + 1 + usize::from(is_escape);
        }
        (lexeme, self.unclosed(at, closing))
    }

    /// Only some dialects escape a quote with a backslash. `\'` is taken for an escape if the rest
    /// of the line goes on to close the string.
    fn is_closed(&self, from: usize, quote: u8) -> bool {
        if self.byte(from).is_ascii_alphanumeric() {
            return true;
        }
        let mut previous = 0;
        let quotes = self
            .nearby(from)
            .iter()
            .filter(|&&byte| std::mem::replace(&mut previous, byte) != b'\\' && byte == quote);
        quotes.count() % 2 == 1
    }

    /// The rest of the line, or its start if it is long.
    fn nearby(&self, from: usize) -> &[u8] {
        let rest = &self.bytes[from..self.bytes.len().min(from + 400)];
        &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]
    }

    fn delimited(&mut self, at: usize, opening: usize, closing: &'static [u8]) -> usize {
        if !self.missing_closers.contains(&closing)
            && let Some(offset) = memchr::memmem::find(&self.bytes[at + opening..], closing)
        {
            return at + opening + offset + closing.len();
        }
        self.unclosed(at, closing)
    }

    /// What is never closed ends with its line, so that the rest of the text is still read.
    fn unclosed(&mut self, at: usize, closing: &'static [u8]) -> usize {
        self.lexed.unclosed.get_or_insert(at);
        if !self.missing_closers.contains(&closing) {
            self.missing_closers.push(closing);
        }
        self.line_end(at)
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
