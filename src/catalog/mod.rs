//! Everything that is known about lints, libraries and names, loaded from `lints/`.

pub mod columns;
mod conditions;
mod fact;
pub mod horizons;
mod lint;
mod model;
mod rule;
pub mod systems;
mod vocabulary;
mod words;

use std::sync::{LazyLock, OnceLock};

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::ir::{Language, last_segment};
pub use conditions::Conditions;
pub use fact::Fact;
pub use lint::{Level, Lint, Page, Reason, nearest};
pub use model::{Library, Model, Role};
pub use vocabulary::{Topic, Topics, Vocabulary, snake_case};
pub use words::Words;

/// The files of `lints/`, as (path, text).
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/lints.rs"));

/// Parses a file of `lints/` that another part of the tool has its own type for.
pub fn table<T: serde::de::DeserializeOwned>(path: &str) -> T {
    let file = FILES.iter().find(|it| it.0 == path);
    let text = file.expect("the table is embedded").1;
    // Reading `T` straight from the text would compile its visitor several times over.
    let table: toml::Table = text.parse().expect("the table is TOML");
    table.try_into().expect("the table is valid")
}

/// The catalog without a project's own models, for what must not depend on settings.
pub static BUILT_IN: LazyLock<Catalog> =
    LazyLock::new(|| Catalog::built_in().expect("the built-in catalog is valid"));

/// What each feature adds to a score, in hundredths of the log-odds.
pub type Weights = FxHashMap<String, i32>;

pub struct Catalog {
    pub vocabulary: Vocabulary,
    pub weights: Weights,
    pages: Vec<Page>,
    /// The folders of `lints/models`, by name.
    folders: IndexMap<String, Folder, FxBuildHasher>,
    /// For each language, the indexes of its folders.
    folders_by_language: [OnceLock<Vec<usize>>; Language::COUNT],
}

#[derive(Default)]
struct Folder {
    /// The models that say what happens to a value.
    values: Models,
    /// The models with an additive role.
    additive: Models,
    facts: FxHashMap<Fact, FxHashSet<String>>,
    /// A library's help for a lint, with the library's modules.
    helps: Vec<(Lint, Vec<String>, String)>,
}

#[derive(Default)]
struct Models {
    all: Vec<Model>,
    /// Indexes into `all`, by the last segment of a name that they match.
    by_name: FxHashMap<String, Vec<usize>>,
    /// Likewise by the word of a name like `*Operator`.
    by_last_word: FxHashMap<String, Vec<usize>>,
}

impl Models {
    fn add(&mut self, model: Model) {
        for word in model.names().filter_map(|it| it.strip_prefix('*')) {
            let indexes = self.by_last_word.entry(word.into()).or_default();
            indexes.push(self.all.len());
        }
        for name in model.names() {
            let indexes = self.by_name.entry(last_segment(name).into()).or_default();
            if indexes.last() != Some(&self.all.len()) {
                indexes.push(self.all.len());
            }
        }
        self.all.push(model);
    }

    fn named<'s>(&'s self, name: &str) -> impl Iterator<Item = &'s Model> + Clone + use<'s> {
        let indexes = self.by_name.get(name).into_iter().flatten();
        indexes.map(|&index| &self.all[index])
    }
}

impl Catalog {
    pub fn built_in() -> Result<Self> {
        let file = |wanted: &str| match FILES.iter().find(|(path, _)| *path == wanted) {
            Some((_, text)) => Ok(*text),
            None => bail!("{wanted} is missing from this build"),
        };
        let page = |lint: &Lint| {
            let path = format!("lints/{lint}.md");
            Page::parse(file(&path)?).context(path)
        };
        let mut catalog = Self {
            vocabulary: Vocabulary::parse(file("lints/vocabulary.toml")?)?,
            weights: table("lints/weights.toml"),
            pages: Lint::ALL.iter().map(page).collect::<Result<_>>()?,
            folders: IndexMap::default(),
            folders_by_language: Default::default(),
        };
        for (path, text) in FILES {
            let below = path.strip_prefix("lints/models/");
            if let Some((folder, _)) = below.and_then(|it| it.split_once('/')) {
                catalog.add(folder, Library::parse(text).context(*path)?);
            }
        }
        Ok(catalog)
    }

    /// Adds models that a project wrote, which win over the built-in ones.
    pub fn add_own(&mut self, folder: &str, mut library: Library) {
        for model in &mut library.models {
            model.is_own = true;
        }
        self.add(folder, library);
        for Folder { values, .. } in self.folders.values_mut() {
            for indexes in values.by_name.values_mut() {
                indexes.sort_by_key(|&index| !values.all[index].is_own);
            }
        }
    }

    /// Among the models that match a call, earlier ones win.
    fn add(&mut self, folder: &str, library: Library) {
        self.folders_by_language = Default::default();
        let folder = self.folders.entry(folder.to_owned()).or_default();
        for (fact, names) in library.names {
            folder.facts.entry(fact).or_default().extend(names);
        }
        for (lint, help) in library.help {
            folder.helps.push((lint, library.imports.clone(), help));
        }
        for model in library.models {
            match model.role.is_additive() {
                true => folder.additive.add(model),
                false => folder.values.add(model),
            }
        }
    }

    /// Whether the project wrote such a model, without an additive role.
    pub fn has_own(&self, is_wanted: impl Fn(&Model) -> bool) -> bool {
        let mut models = self.folders.values().flat_map(|it| &it.values.all);
        models.any(|it| it.is_own && is_wanted(it))
    }

    pub fn page(&self, lint: Lint) -> &Page {
        &self.pages[lint as usize]
    }

    /// The models in one folder of `lints/models`, without the additive ones.
    pub fn models_in(&self, folder: &str) -> &[Model] {
        self.folders.get(folder).map_or(&[], |it| &it.values.all)
    }

    /// The names that one folder of `lints/models` puts on a list.
    pub fn names_in(&self, folder: &str, fact: Fact) -> impl Iterator<Item = &String> + use<'_> {
        let list = self.folders.get(folder).and_then(|it| it.facts.get(&fact));
        list.into_iter().flatten()
    }

    /// The models with a path or method whose last segment is `name`, without the additive ones.
    pub fn models_named(
        &self,
        language: Language,
        name: &str,
    ) -> impl Iterator<Item = &Model> + Clone {
        (self.folders_of(language)).flat_map(move |folder| folder.values.named(name))
    }

    /// The additive models with a path, method or type that ends as `name` does.
    pub fn parts_named(&self, language: Language, name: &str) -> impl Iterator<Item = &Model> {
        let name = last_segment(name);
        (self.folders_of(language)).flat_map(move |folder| folder.additive.named(name))
    }

    /// The additive models for any name whose last word is this.
    pub fn parts_ending(&self, language: Language, word: &str) -> impl Iterator<Item = &Model> {
        self.folders_of(language)
            .flat_map(move |Folder { additive, .. }| {
                let indexes = additive.by_last_word.get(word).into_iter().flatten();
                indexes.map(|&index| &additive.all[index])
            })
    }

    /// Each library's help for a lint, with the modules that show the library to be in use.
    pub fn helps(&self, language: Language, lint: Lint) -> impl Iterator<Item = (&[String], &str)> {
        let all = self.folders_of(language).flat_map(|it| &it.helps);
        all.filter(move |it| it.0 == lint)
            .map(|it| (&it.1[..], it.2.as_str()))
    }

    pub fn knows(&self, language: Language, fact: Fact, name: &str) -> bool {
        let name = last_segment(name);
        let mut lists = self
            .folders_of(language)
            .filter_map(|it| it.facts.get(&fact));
        lists.any(|names| names.contains(name))
    }

    fn folders_of(&self, language: Language) -> impl Iterator<Item = &Folder> + Clone {
        let indexes = self.folders_by_language[language as usize].get_or_init(|| {
            let names = language.model_folders().iter();
            Vec::from_iter(names.filter_map(|it| self.folders.get_index_of(*it)))
        });
        indexes.iter().map(|&it| &self.folders[it])
    }
}
