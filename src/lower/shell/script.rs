//! A script that is put together from the parts of another file, such as a Makefile's recipes.

use std::ops::Range;

use crate::ir::Span;
use crate::ir::keys::Entry;
use crate::limits;

#[derive(Default)]
pub struct Script {
    pub code: String,
    /// The file's place of each byte.
    pub places: Vec<Span>,
    /// The parts of the code whose name says that they build, deploy or the like.
    pub chores: Vec<Range<usize>>,
}

impl Script {
    pub fn of_file(text: &str) -> Self {
        Self::aligned(text, text, 0)
    }

    pub fn of_value(entry: &Entry, text: &str) -> Self {
        let written = text.get(entry.span.range()).unwrap_or_default();
        Self::aligned(&entry.value, written, entry.span.start)
    }

    /// Finds each character of `value` in `written`, where margins and quotes lie between them.
    fn aligned(value: &str, written: &str, offset: u32) -> Self {
        let (mut script, mut at) = (Self::default(), 0);
        for letter in value.chars() {
            let nearby = &written[at..written.floor_char_boundary(at + limits::TAG_BYTES)];
            let is_folded = letter.is_whitespace() && !nearby.starts_with(letter);
            let found = nearby.find(letter).filter(|_| !is_folded);
            let start = at + found.unwrap_or(0);
            at = start + found.map_or(0, |_| letter.len_utf8());
            let [start, end] = [start, at].map(|it| offset + it as u32);
            script.code.push(letter);
            script.places.resize(script.code.len(), Span { start, end });
        }
        script
    }

    /// Adds `part`, which is a slice of the code of `source`.
    pub fn copy(&mut self, source: &Self, part: &str) {
        let start = part.as_ptr().addr() - source.code.as_ptr().addr();
        self.code.push_str(part);
        self.places
            .extend(&source.places[start..start + part.len()]);
    }

    /// Adds code that stands nowhere in the file.
    pub fn add(&mut self, code: &str) {
        let end = self.places.last().map_or(0, |it| it.end);
        self.code.push_str(code);
        self.places
            .resize(self.code.len(), Span { start: end, end });
    }

    /// Adds `name=`, placed where the line that sets the variable starts.
    pub fn assign(&mut self, name: &str, at: Span) {
        self.code.push_str(&format!("{}=", identifier(name)));
        self.places.resize(self.code.len(), at);
    }

    /// Where a slice of its code starts.
    pub fn start_of(&self, part: &str) -> Span {
        let offset = part.as_ptr().addr() - self.code.as_ptr().addr();
        let place = self.places.get(offset).or(self.places.last());
        place.copied().unwrap_or_default()
    }

    /// The quote to put around a value that is filled in before the shell runs, as make's variables
    /// are, so that the single quotes around it do not hide it.
    pub fn quote_to_leave(&self) -> &'static str {
        let start = self.code.len().saturating_sub(limits::TAG_BYTES);
        let recent = self.code[self.code.ceil_char_boundary(start)..].replace("\\\n", "");
        let line = recent.rsplit('\n').next().unwrap_or_default();
        let open = line.chars().fold(None, |open, letter| match open {
            None if matches!(letter, '\'' | '"') => Some(letter),
            Some(quote) if quote == letter => None,
            open => open,
        });
        if open == Some('\'') { "'" } else { "" }
    }
}

/// The name as the shell can spell it: `steps_today_outputs_day`.
pub fn identifier(name: &str) -> String {
    match name.replace(|it: char| !it.is_ascii_alphanumeric(), "_") {
        name if name.starts_with(|it: char| it.is_ascii_alphabetic()) => name,
        name => format!("_{name}"),
    }
}
