//! Where a script's text has each name, in strings and comments too. One pass serves all its variables.

use rustc_hash::FxHashMap;

use super::outline::is_one_of;

/// Names are kept in lower case.
pub struct Mentions {
    /// Whether neither a template nor an included file adds to the text.
    pub is_whole: bool,
    /// How often each name follows an `@`.
    marked: FxHashMap<String, usize>,
    /// Where each word first ends that does not stand in a table's place.
    untabled: FxHashMap<String, usize>,
    /// Where the first `$$` ends.
    first_quote: Option<usize>,
}

impl Mentions {
    pub fn new(text: &str) -> Self {
        let mut marked = FxHashMap::default();
        for (at, _) in text.match_indices('@') {
            let name = first_word(&text[at + 1..]).to_ascii_lowercase();
            *marked.entry(name).or_default() += 1;
        }
        let is_apart = |it: char| !it.is_alphanumeric() && !"_@".contains(it);
        let words = text.split(is_apart).filter(|it| !it.is_empty());
        let mut untabled = FxHashMap::default();
        for (before, word) in words.clone().zip(words.skip(1)) {
            if !is_one_of(before, "table exists from join into object_id dbo") {
                let end = word.as_ptr().addr() - text.as_ptr().addr() + word.len();
                untabled.entry(word.to_ascii_lowercase()).or_insert(end);
            }
        }
        Self {
            is_whole: !text.contains('{') && !text.contains(":r "),
            marked,
            untabled,
            first_quote: text.find("$$").map(|it| it + 2),
        }
    }

    /// How often the text has `@name`.
    pub fn count_marked(&self, name: &str) -> usize {
        let count = self.marked.get(&name.to_ascii_lowercase());
        count.copied().unwrap_or_default()
    }

    /// Whether the name at `start` may be a variable's: it follows the `$$` of a routine's body, or the
    /// text before it has it as something other than a table.
    pub fn may_be_variable(&self, name: &str, start: usize) -> bool {
        let first_use = self.untabled.get(&name.to_ascii_lowercase()).copied();
        (self.first_quote.into_iter().chain(first_use)).any(|end| end <= start)
    }
}

pub fn first_word(text: &str) -> &str {
    let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.next().unwrap_or_default()
}
