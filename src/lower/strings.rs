//! What several front ends ask of a string's content.

/// What stands between the double quotes around a text, if it has them.
pub fn inside_quotes(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

/// Turns each pair of escaped quotes into plain ones: `\"a\"` becomes ` "a" `, and SQL's `''a''`
/// becomes ` 'a' `. The spaces keep every offset as it was.
pub fn with_plain_quotes(text: &str, escaped: &str) -> String {
    let quote = &escaped[1..];
    let ends = [[" ", quote], [quote, " "]].into_iter().cycle();
    let mut parts = text.split(escaped);
    let first = parts.next();
    let rest = ends.zip(parts).flat_map(|([a, b], part)| [a, b, part]);
    first.into_iter().chain(rest).collect()
}

/// Whether a format of `strftime` has a field that is finer than an hour.
pub fn has_minutes(format: &str) -> bool {
    let fields = format.split('%').skip(1);
    let mut fields = fields.filter_map(|it| it.chars().find(char::is_ascii_alphabetic));
    fields.any(|it| "MSsTRXNcr".contains(it))
}
