//! Java's tokens. Each `>` is a token of its own, since two of them may close two lists of types.

use crate::lower::jvm::Rule;

pub struct Token<'t> {
    pub text: &'t str,
    pub start: u32,
    /// That of a name or a literal, or else `Rule::Token`.
    pub rule: Rule,
    /// For a `(`, whether `->` follows its partner.
    pub opens_lambda: bool,
}

/// The tokens without comments, and then an empty one.
pub fn of(text: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 8);
    let (mut open, mut just_closed) = (Vec::new(), None);
    let mut at = 0;
    loop {
        at += gap_length(&text.as_bytes()[at..])?;
        let (rule, length) = first_token(&text[at..])?;
        let spelling = text.get(at..at + length)?;
        match (spelling, just_closed.take()) {
            ("(", _) => open.push(tokens.len()),
            (")", _) => just_closed = open.pop(),
            ("->", Some(partner)) => tokens[partner].opens_lambda = true,
            _ => {}
        }
        tokens.push(Token {
            text: spelling,
            start: at as u32,
            rule,
            opens_lambda: false,
        });
        if length == 0 {
            return Some(tokens);
        }
        at += length;
    }
}

/// Of the white space and comments at the start.
fn gap_length(text: &[u8]) -> Option<usize> {
    let mut rest = text;
    loop {
        rest = match rest.trim_ascii_start() {
            [b'/', b'/', line @ ..] => &line[memchr::memchr(b'\n', line).unwrap_or(line.len())..],
            [b'/', b'*', comment @ ..] => {
                let mut slashes = memchr::memchr_iter(b'/', comment);
                &comment[slashes.find(|at| comment[..*at].ends_with(b"*"))? + 1..]
            }
            code => return Some(text.len() - code.len()),
        };
    }
}

fn first_token(text: &str) -> Option<(Rule, usize)> {
    let bytes = text.as_bytes();
    let is_in_word = |it: &u8| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'$');
    let sign_length = match bytes {
        [] => 0,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => return number(bytes),
        [first, ..] if is_in_word(first) => {
            let length = bytes.iter().take_while(|it| is_in_word(it)).count();
            return Some((word(&text[..length]), length));
        }
        [b'"', b'"', b'"', ..] => return Some((Rule::StringLiteral, quoted_length(bytes, 3)?)),
        [b'"', ..] => return Some((Rule::StringLiteral, quoted_length(bytes, 1)?)),
        [b'\'', ..] => return Some((Rule::CharacterLiteral, quoted_length(bytes, 1)?)),
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] => 3,
        [b'-', b'>', ..] => 2,
        [
            first @ (b':' | b'+' | b'-' | b'&' | b'|' | b'<'),
            second,
            ..,
        ] if first == second => 2,
        [first, b'=', ..] if b"=!<+-*/%&|^".contains(first) => 2,
        [first, ..] => first.is_ascii_punctuation().then_some(1)?,
    };
    Some((Rule::Token, sign_length))
}

fn word(word: &str) -> Rule {
    match word {
        "true" => Rule::True,
        "false" => Rule::False,
        "null" => Rule::NullLiteral,
        "this" => Rule::This,
        "super" => Rule::Super,
        "abstract" | "assert" | "boolean" | "break" | "byte" | "case" | "catch" | "char"
        | "class" | "continue" | "default" | "do" | "double" | "else" | "enum" | "extends"
        | "final" | "finally" | "float" | "for" | "if" | "implements" | "import" | "instanceof"
        | "int" | "interface" | "long" | "native" | "new" | "package" | "private" | "protected"
        | "public" | "return" | "short" | "static" | "strictfp" | "switch" | "synchronized"
        | "throw" | "throws" | "transient" | "try" | "void" | "volatile" | "while" => Rule::Token,
        _ => Rule::Identifier,
    }
}

/// A letter that is left over starts a name, which no rule accepts after a number.
fn number(text: &[u8]) -> Option<(Rule, usize)> {
    let after_digits = |from: usize, radix: u32| {
        let is_digit = |it: &&u8| char::from(**it).is_digit(radix) || **it == b'_';
        from + text[from..].iter().take_while(is_digit).count()
    };
    let has = |at: usize, choices: &[u8]| text.get(at).is_some_and(|it| choices.contains(it));
    let (rule, whole) = match text {
        [b'0', b'x' | b'X', ..] => (Rule::HexIntegerLiteral, after_digits(2, 16)),
        [b'0', b'b' | b'B', ..] => (Rule::BinaryIntegerLiteral, after_digits(2, 2)),
        [b'0', b'0'..=b'9', ..] => (Rule::OctalIntegerLiteral, after_digits(0, 10)),
        _ => (Rule::DecimalIntegerLiteral, after_digits(0, 10)),
    };
    let mut end = whole;
    if has(end, b".") {
        end = after_digits(end + 1, 10);
    }
    if has(end, b"eE") {
        end = after_digits(end + 1 + usize::from(has(end + 1, b"+-")), 10);
    }
    end += usize::from(has(end, b"fFdD"));
    Some(match end > whole {
        true => (Rule::DecimalFloatingPointLiteral, end),
        false => (rule, end + usize::from(has(end, b"lL"))),
    })
}

/// Of a literal that starts and ends with this many quotes. Only a text block may hold a line's end.
fn quoted_length(text: &[u8], quotes: usize) -> Option<usize> {
    let mut at = quotes;
    loop {
        at += memchr::memchr3(text[0], b'\\', b'\n', text.get(at..)?)?;
        match text[at] {
            // `\{` opens the code in a string template.
            b'\\' if text.get(at + 1) == Some(&b'{') => return None,
            b'\\' => at += 2,
            b'\n' if quotes == 1 => return None,
            _ if text[at..].starts_with(&text[..quotes]) => return Some(at + quotes),
            _ => at += 1,
        }
    }
}
