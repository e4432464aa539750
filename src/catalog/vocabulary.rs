//! What the words in a name suggest. The words themselves are in `lints/vocabulary.toml`.

use std::ops::{BitOr, BitOrAssign};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::Words;

/// `lints/vocabulary.toml` says what each topic means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Telemetry,
    Logging,
    Measurement,
    LogOutput,
    Signal,
    Identity,
    /// It has no words. A value gets it from a sentence that it is put into.
    Prose,
    Pacing,
    Lifecycle,
    Auth,
    Access,
    Token,
    Scratch,
    Expiry,
    Flush,
    Window,
    Rate,
    Limit,
    Bound,
    Record,
    Location,
    Source,
    EventTime,
    LoadTime,
    RecordTime,
    Holder,
    Time,
    Instant,
    Span,
    Epoch,
    AsOf,
    Day,
    Setting,
    Request,
    Clock,
    OnTimer,
    Buffer,
    Emit,
    Store,
    Drain,
    Evict,
    Refresh,
    Receive,
    Query,
    Statement,
    Question,
    Notice,
    Total,
    Outcome,
    Random,
    RunPeriod,
    CatchUp,
    Schedule,
    RunTime,
    Retired,
    Archive,
    RunField,
    RunTable,
    /// It has no words. A value gets it from the keys or the table of its row.
    RunRow,
    Equipment,
    Calendar,
    Grouping,
    Attribute,
    Arrival,
    Change,
    Days,
    Earlier,
    Dump,
    Replay,
    Display,
    Handover,
    Transfer,
    SystemSchema,
    FileTime,
    Upload,
    Upkeep,
    Oversight,
    Draft,
}

/// A set of topics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Topics(u128);

impl Topics {
    /// Whether any of `topics` is in the set.
    pub fn has(self, topics: impl Into<Self>) -> bool {
        self.0 & topics.into().0 != 0
    }

    pub fn only(self, topics: impl Into<Self>) -> Self {
        Self(self.0 & topics.into().0)
    }

    pub fn without(self, topics: impl Into<Self>) -> Self {
        Self(self.0 & !topics.into().0)
    }
}

impl From<Topic> for Topics {
    fn from(topic: Topic) -> Self {
        Self(1 << topic as u8)
    }
}

impl<T: Into<Topics>> BitOr<T> for Topics {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Topics>> BitOr<T> for Topic {
    type Output = Topics;

    fn bitor(self, other: T) -> Topics {
        Topics::from(self) | other
    }
}

impl<T: Into<Topics>> BitOrAssign<T> for Topics {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

impl FromIterator<Topics> for Topics {
    fn from_iter<I: IntoIterator<Item = Topics>>(sets: I) -> Self {
        sets.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

#[derive(Default)]
pub struct Vocabulary {
    /// The topics that have words, each with its key.
    keys: Vec<(Topic, String)>,
    /// Words and two-word phrases, which are joined by `_`.
    terms: FxHashMap<String, Topics>,
    whole_names: FxHashMap<String, Topics>,
    first_words: FxHashMap<String, Topics>,
    last_words: FxHashMap<String, Topics>,
}

impl Vocabulary {
    pub fn parse(text: &str) -> Result<Self> {
        let lists: FxHashMap<String, String> =
            toml::from_str(text).context("lints/vocabulary.toml")?;
        let mut vocabulary = Self::default();
        for (key, list) in lists {
            let topic = match Topic::deserialize(StrDeserializer::<Error>::new(&key)) {
                Err(_) if Words::named(&key).is_some() => continue,
                topic => topic.context("lints/vocabulary.toml")?,
            };
            for term in list.split_whitespace() {
                let (table, term) = match term.split_at_checked(1) {
                    Some(("=", whole)) => (&mut vocabulary.whole_names, whole),
                    Some(("^", first)) => (&mut vocabulary.first_words, first),
                    Some(("$", last)) => (&mut vocabulary.last_words, last),
                    _ => (&mut vocabulary.terms, term),
                };
                *table.entry(term.to_owned()).or_default() |= topic;
            }
            vocabulary.keys.push((topic, key));
        }
        Ok(vocabulary)
    }

    /// The topics of a name, a path or a short text. A phrase hides the words that it is made of,
    /// so `log_event` need not be telemetry although `log` is.
    pub fn topics(&self, name: &str) -> Topics {
        let joined = snake_case(name);
        let mut topics = self.whole_names.get(&joined).copied().unwrap_or_default();
        let mut rest = joined.as_str();
        let mut is_hidden = false;
        while !rest.is_empty() {
            let (word, after) = rest.split_once('_').unwrap_or((rest, ""));
            let next = after.split('_').next().unwrap_or_default();
            let pair = (!next.is_empty()).then(|| &rest[..word.len() + 1 + next.len()]);
            let phrase = pair.and_then(|pair| self.term(pair));
            if let Some(phrase) = phrase {
                topics |= phrase;
            } else if !is_hidden {
                topics |= self.term(word).unwrap_or_default();
                if rest.len() == joined.len() {
                    topics |= lookup(&self.first_words, word).unwrap_or_default();
                }
                if after.is_empty() {
                    topics |= lookup(&self.last_words, word).unwrap_or_default();
                }
            }
            (rest, is_hidden) = (after, phrase.is_some());
        }
        topics
    }

    /// The keys of these topics in `lints/vocabulary.toml`.
    pub fn keys(&self, topics: Topics) -> impl Iterator<Item = &str> {
        let own = self.keys.iter().filter(move |it| topics.has(it.0));
        own.map(|it| it.1.as_str())
    }

    fn term(&self, term: &str) -> Option<Topics> {
        lookup(&self.terms, term)
    }
}

fn lookup(table: &FxHashMap<String, Topics>, term: &str) -> Option<Topics> {
    let singular = term.strip_suffix('s').and_then(|it| table.get(it));
    (table.get(term).into_iter().chain(singular).copied()).reduce(BitOr::bitor)
}

/// `HTTPServer.readAt2` as `http_server_read_at`.
pub fn snake_case(name: &str) -> String {
    let mut joined = String::with_capacity(name.len() + 4);
    let bytes = name.as_bytes();
    for (index, &byte) in bytes.iter().enumerate() {
        if !byte.is_ascii_alphabetic() {
            continue;
        }
        let before = index.checked_sub(1).map_or(b' ', |it| bytes[it]);
        let is_lowercase = |ahead| bytes.get(index + ahead).is_some_and(u8::is_ascii_lowercase);
        // The `s` of `IDs` starts no word.
        let ends_acronym = is_lowercase(1) && (bytes[index + 1] != b's' || is_lowercase(2));
        let starts_word = !before.is_ascii_alphabetic()
            || byte.is_ascii_uppercase() && (before.is_ascii_lowercase() || ends_acronym);
        if starts_word && !joined.is_empty() {
            joined.push('_');
        }
        joined.push(byte.to_ascii_lowercase().into());
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_words_in_every_style() {
        assert_eq!(snake_case("HTTPServer.readAt2"), "http_server_read_at");
        assert_eq!(snake_case("__MAX_AGE!"), "max_age");
        assert_eq!(snake_case("orderIDs"), "order_ids");
    }

    #[test]
    fn a_phrase_hides_its_words() {
        let vocabulary = Vocabulary::parse("telemetry = 'log'\nrecord = 'log_event =row'").unwrap();
        assert_eq!(vocabulary.topics("write_logs"), Topic::Telemetry.into());
        assert_eq!(vocabulary.topics("newLogEvents"), Topic::Record.into());
        assert_eq!(vocabulary.topics("Row"), Topic::Record.into());
        assert_eq!(vocabulary.topics("row_count"), Topics::default());
    }
}
