//! SQL that Jinja joins from strings and values, so that quotes and brackets span several strings.

use std::ops::Range;

use crate::catalog::Role;
use crate::lower::sql::words::WORDS;

/// What the strings so far leave open.
#[derive(Clone, Default)]
pub struct Joined {
    is_in_quotes: bool,
    /// For each bracket, whether it is that of `coalesce` or its like.
    brackets: Vec<bool>,
}

/// One string, as it reads after those before it.
pub struct Piece {
    /// Where its code starts, which is after the first quote in the last string of `"'" ~ name ~ "' or"`.
    pub start: usize,
    /// The default for the value before it, as in `"coalesce(" ~ day ~ ", current_date)"`.
    pub default: Option<Range<usize>>,
}

impl Joined {
    pub fn read(&mut self, text: &str) -> Piece {
        let start = match self.is_in_quotes {
            true => text.find('\'').map_or(text.len(), |it| it + 1),
            false => 0,
        };
        // How many of the brackets that earlier strings opened are still open.
        let mut inherited = self.brackets.len();
        let (mut from, mut to) = (None, None);
        for (at, sign) in text.char_indices() {
            let is_outermost = self.brackets.len() == inherited;
            match sign {
                '\'' => self.is_in_quotes = !self.is_in_quotes,
                _ if self.is_in_quotes => {}
                '(' => self.brackets.push(ends_with_fallback(&text[..at])),
                ',' if is_outermost && self.brackets.last() == Some(&true) => {
                    from.get_or_insert(at + 1);
                }
                ')' => {
                    to = to.or(from.filter(|_| is_outermost).map(|_| at));
                    self.brackets.pop();
                    inherited = inherited.min(self.brackets.len());
                }
                _ => {}
            }
        }
        let default = from.map(|from| from..to.unwrap_or(text.len()));
        Piece { start, default }
    }
}

fn ends_with_fallback(text: &str) -> bool {
    let mut words = (text.trim_end()).rsplit(|it: char| !it.is_alphanumeric() && it != '_');
    let name = words.next().unwrap_or_default().to_ascii_lowercase();
    WORDS.function(&name).any(|it| it.role == Role::Fallback)
}
