//! What the keys of configuration files mean: the format of `lints/keys`. `docs/outside-code.md`
//! describes it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{FILES, Level, Lint};
use crate::ir::keys::{Entry, Keys, is_like};

pub static SYSTEMS: LazyLock<Vec<System>> = LazyLock::new(|| {
    let files = FILES.iter().filter(|it| it.0.starts_with("lints/keys/"));
    files.map(|it| super::table(it.0)).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct System {
    /// A file is only parsed if it holds one of these, in any letter case.
    pub words: Vec<String>,
    /// It configures this system if it has one of these keys, or a key that a rule reports.
    pub marks: Vec<String>,
    #[serde(rename = "key")]
    pub rules: Vec<KeyRule>,
}

/// Patterns of keys, each with the patterns of its value. An empty list takes any value.
type Wanted = BTreeMap<String, Vec<String>>;

/// A setting that makes a replay differ.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct KeyRule {
    /// The end of the path of the table that holds `key`. Without it, any table does.
    within: Option<String>,
    pub key: Vec<String>,
    #[serde(default)]
    value: Vec<String>,
    #[serde(default)]
    not_value: Vec<String>,
    /// For a value that is code: one of its lines is like one of these, and is what is reported.
    #[serde(default)]
    line: Vec<String>,
    /// The same table has all of these.
    #[serde(default)]
    with: Wanted,
    /// It has none of these.
    #[serde(default)]
    without: Wanted,
    /// The file has one of these.
    #[serde(default)]
    in_file: Wanted,
    /// It has none of these.
    #[serde(default)]
    not_in_file: Wanted,
    pub lint: Lint,
    pub level: Option<Level>,
    /// The columns that dbt fills with the present, in the model whose `name` is beside the table.
    #[serde(default)]
    pub fills: Vec<String>,
    /// Whether the time only records when its event was loaded.
    #[serde(default)]
    pub load_time: bool,
    pub message: String,
    pub help: String,
    /// The name and the text of a file with the setting, and with marks that the tests check.
    #[cfg_attr(not(test), expect(dead_code))]
    pub example: (String, String),
}

/// An entry that a rule reports.
pub struct Match<'k> {
    pub entry: &'k Entry,
    /// The line of its value that is meant.
    pub line: Option<&'k str>,
    /// The entries that met the rule's conditions.
    pub related: Vec<&'k Entry>,
}

impl System {
    pub fn is_configured_by(&self, keys: &Keys) -> bool {
        (self.marks.iter()).any(|it| keys.ending(it).next().is_some())
            || self.rules.iter().any(|it| !it.matches(keys).is_empty())
    }
}

impl KeyRule {
    pub fn matches<'k>(&self, keys: &'k Keys) -> Vec<Match<'k>> {
        let anywhere = |wanted: &Wanted| {
            wanted.iter().find_map(|(key, values)| {
                let mut entries = keys.ending(key).map(|it| it.1);
                entries.find(|it| takes(values, &it.value))
            })
        };
        let mut found = Vec::from_iter(
            self.candidates(keys)
                .into_iter()
                .flat_map(|(table, entry)| self.at(keys, table, entry)),
        );
        if found.is_empty() || anywhere(&self.not_in_file).is_some() {
            return Vec::new();
        }
        let elsewhere = anywhere(&self.in_file);
        found.retain(|_| elsewhere.is_some() || self.in_file.is_empty());
        found.iter_mut().for_each(|it| it.related.extend(elsewhere));
        found
    }

    /// The entries with one of its keys, each with the path of its table.
    fn candidates<'k>(&self, keys: &'k Keys) -> Vec<(&'k str, &'k Entry)> {
        let Some(within) = &self.within else {
            return self.key.iter().flat_map(|it| keys.ending(it)).collect();
        };
        let patterns = (self.key.iter()).map(|key| (format!("{within}.{key}"), key));
        let found = patterns.flat_map(|(pattern, key)| {
            let depth = key.split('.').count();
            let with_table = |(_, entry): (&str, &'k Entry)| {
                let table = entry.path.rsplitn(depth + 1, '.').last();
                (table.unwrap_or_default(), entry)
            };
            Vec::from_iter(keys.ending(&pattern).map(with_table))
        });
        found.collect()
    }

    fn at<'k>(&self, keys: &'k Keys, table: &str, entry: &'k Entry) -> Vec<Match<'k>> {
        let beside = |(key, values): (&String, &Vec<String>)| {
            keys.below(table, key).find(|it| takes(values, &it.value))
        };
        let is_excepted = |text: &str| self.not_value.iter().any(|it| is_like(it, text));
        let is_met = takes(&self.value, &entry.value)
            && (!self.line.is_empty() || !is_excepted(&entry.value))
            && self.without.iter().all(|it| beside(it).is_none());
        let related: Option<Vec<&Entry>> = self.with.iter().map(beside).collect();
        let Some(related) = related.filter(|_| is_met) else {
            return Vec::new();
        };
        let lines = entry.value.lines().map(str::trim);
        let lines = lines.filter(|it| !it.starts_with('#') && !is_excepted(it));
        let lines = match self.line.is_empty() {
            true => vec![None],
            false => lines.filter(|it| takes(&self.line, it)).map(Some).collect(),
        };
        let to_match = |line| Match {
            entry,
            line,
            related: related.clone(),
        };
        lines.into_iter().map(to_match).collect()
    }
}

fn takes(patterns: &[String], value: &str) -> bool {
    patterns.is_empty() || patterns.iter().any(|it| is_like(it, value.trim()))
}
