//! The lists of `lints/vocabulary.toml` that are asked one at a time. Unlike a topic, such a list
//! matches a name whatever other phrases are in it: `run_id` has the word `id`.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::snake_case;

/// `lints/vocabulary.toml` says what each list means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Words {
    Arrival,
    Change,
    Creation,
    Attribute,

    TimeColumn,
    LabelColumn,
    PeriodColumn,
    ExtremeColumn,
    VersionColumn,
    PresentVariable,
    Log,
    RunsSql,
    HighWaterMark,
    ResumePoint,
    UniqueKey,
    LedgerKey,
    CurrentState,
    DeadLetter,
    ProductionTarget,
    DevelopmentTarget,
    MigrationFolder,
    Redefinition,
    InjectsSetting,
    HoldsSql,

    PeriodStart,
    PeriodAnchor,
    PeriodCuts,
    OtherBound,
    Year,
    LowerBound,
    UpperBound,
    RangeTests,
    DroppingCalls,

    JobAsOf,
    PlainlyAsOf,
    AnyPresent,
    GuardTypes,
    TimeComparisons,
    RunContext,

    UniqueValue,
    Hashers,
    FileOrKey,
    KeyedCalls,
    PathCalls,
    SortCalls,
    PathTypes,
    SetTypes,
    DedupCalls,
    FormatCalls,
    AdjustCalls,
    DayCuts,
    CoarseCuts,
    SecondCuts,
    SubsecondCuts,
    LoadCursor,
    EndOfRun,

    Serves,
    Sockets,
    EndlessIterators,
    EndingAdapters,
    Sleeps,
    Ticks,
    Portions,
    ChannelReads,
    StreamReads,
    StopFlag,
    Routes,
    RunsClosure,
    StandardInput,
    WholeReads,
    Spawns,
    Awaits,
    Scopes,

    PlainAttributes,
    NamesFunction,
    TestsPage,
    Vendored,
}

struct List {
    terms: FxHashSet<String>,
    /// How many words its longest phrase has.
    longest: usize,
}

static LISTS: LazyLock<FxHashMap<Words, List>> = LazyLock::new(|| {
    let texts: FxHashMap<String, String> = super::table("lints/vocabulary.toml");
    let list = |(key, text): (&String, &String)| Some((Words::named(key)?, List::parse(text)));
    texts.iter().filter_map(list).collect()
});

impl Words {
    /// The list that has this key in the file.
    pub(super) fn named(key: &str) -> Option<Self> {
        Self::deserialize(StrDeserializer::<Error>::new(key)).ok()
    }

    /// Whether `name` is on the list just as it is spelled.
    pub fn include(self, name: &str) -> bool {
        LISTS[&self].terms.contains(name)
    }

    /// Whether one of the list's words or phrases is among the words of `name`.
    pub fn occur_in(self, name: &str) -> bool {
        LISTS[&self].occurs_in(name)
    }
}

impl List {
    fn parse(text: &str) -> Self {
        let terms = text.split_whitespace();
        let lengths = terms.clone().map(|it| it.split('_').count());
        Self {
            longest: lengths.max().unwrap_or_default(),
            terms: terms.map(str::to_owned).collect(),
        }
    }

    fn occurs_in(&self, name: &str) -> bool {
        let joined = snake_case(name);
        let has = |mark, term| self.terms.contains(&[mark, term].concat());
        let starts = joined.match_indices('_').map(|it| it.0 + 1);
        (starts.chain([0])).any(|start| self.has_phrase_at_start_of(&joined[start..]))
            || has("=", &joined)
            || has("^", joined.split('_').next().unwrap_or_default())
            || has("$", joined.rsplit('_').next().unwrap_or_default())
    }

    fn has_phrase_at_start_of(&self, words: &str) -> bool {
        let ends = words.match_indices('_').map(|it| it.0).chain([words.len()]);
        (ends.take(self.longest)).any(|end| self.terms.contains(&words[..end]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_matches_whole_words_and_phrases() {
        let list = List::parse("id b_tree_set ^with $if =now");
        for name in [
            "run_id",
            "orderID",
            "std.BTreeSet",
            "with_hour",
            "skip_if",
            "Now",
        ] {
            assert!(list.occurs_in(name), "{name}");
        }
        for name in [
            "",
            "ids",
            "valid",
            "tree_set",
            "ends_with",
            "if_empty",
            "now_utc",
        ] {
            assert!(!list.occurs_in(name), "{name}");
        }
    }

    #[test]
    fn every_list_has_words() {
        // The error for an unknown key names all the known ones.
        let error = Words::deserialize(StrDeserializer::<Error>::new("?")).unwrap_err();
        let message = error.to_string();
        let lists = Vec::from_iter(message.split('`').filter_map(Words::named));
        assert_eq!(lists.len(), Words::Vendored as usize + 1);
        for words in lists {
            assert!(
                LISTS.get(&words).is_some_and(|it| it.longest > 0),
                "{words:?}"
            );
        }
    }
}
