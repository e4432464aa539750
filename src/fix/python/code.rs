//! All the Python that a changed signature can break, with what editing it needs to know.

use std::cell::OnceCell;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::fix::change::place_of;
use crate::fix::loops::Loops;
use crate::fix::threading::Families;
use crate::fix::{Options, Refusal, files};
use crate::ir::{File, FileId, Language, Node};
use crate::lower::python::outline::{self, Definition, Outline};
use crate::lower::{self, language_of};
use crate::project::{Project, Source, encoding, guarded, python, read_text, relative};
use crate::resolve::Program;

/// The Python files of `check`'s project, and after them the tests and examples that it leaves out.
#[derive(Default)]
pub struct Modules {
    pub project: Project,
    pub first_test: usize,
    /// Scripts and configurations, which may name a function, as (path, text).
    pub others: Vec<(String, String)>,
}

impl Modules {
    pub fn around(project: &Project, here: &Path) -> Self {
        let own = project.files.iter().zip(&project.sources);
        let own = own.filter(|it| it.0.language == Language::Python);
        let mut sources = Vec::from_iter(
            own.map(|(file, it)| (copy(it, it.text.clone()), file.path.clone(), file.realm)),
        );
        let (first_test, mut others) = (sources.len(), Vec::new());
        for root in &project.roots {
            let known = sources.iter().filter(|it| it.0.absolute.starts_with(root));
            let known = FxHashMap::from_iter(known.map(|it| (it.0.absolute.clone(), it.2)));
            let Some(&realm) = known.values().min() else {
                continue;
            };
            for absolute in
                files::walk(root).filter(|it| !known.contains_key(it) && !it.is_symlink())
            {
                let path = relative(&absolute, here);
                let is_launcher = [".toml", ".cfg", ".tf", "Dockerfile", "Makefile", "Procfile"]
                    .iter()
                    .any(|it| path.ends_with(it));
                let language = language_of(&path);
                if language == Some(Language::Python)
                    && let Ok((text, encoding)) = encoding::read(&absolute)
                {
                    let mut source = Source::new(path, text, false);
                    let below = relative(&absolute, root);
                    (source.absolute, source.encoding) = (absolute, encoding);
                    sources.push((source, below, realm));
                } else if is_launcher
                    || matches!(language, Some(Language::Config | Language::Shell))
                {
                    others.extend(read_text(&absolute).map(|it| (path, it)));
                }
            }
        }
        let project = lowered(sources);
        Self {
            project,
            first_test,
            others,
        }
    }

    /// The same text gives the same nodes.
    pub fn same_node(&self, source: &Source, node: Node) -> Option<Node<'_>> {
        let mut sources = self.project.sources.iter();
        let file = &self.project.files[sources.position(|it| it.absolute == source.absolute)?];
        file.nodes()
            .nth(node.id.index())
            .filter(|it| it.span() == node.span())
    }
}

pub fn copy(source: &Source, text: String) -> Source {
    let mut copy = Source::new(source.path.clone(), text, source.is_selected);
    (copy.absolute, copy.encoding) = (source.absolute.clone(), source.encoding.clone());
    copy
}

/// A project of these sources, each with its path below its root and its realm.
pub fn lowered(sources: Vec<(Source, String, u32)>) -> Project {
    let lower = |(index, (source, path, realm)): (usize, &(Source, String, u32))| {
        let lower = |text| lower::lower(Language::Python, text, &python::origin(path)).file;
        let mut file = guarded(|| lower(&source.text)).unwrap_or_else(|_| lower(""));
        (file.id, file.realm) = (FileId(index as u32), *realm);
        file
    };
    let mut files: Vec<File> = sources.par_iter().enumerate().map(lower).collect();
    python::link(&mut files);
    Project {
        files,
        sources: sources.into_iter().map(|it| it.0).collect(),
        ..Project::default()
    }
}

pub struct Code<'c, 'w> {
    pub sources: &'c [Source],
    pub facts: &'c Facts<'c, 'w>,
    pub program: &'c Program<'w>,
    /// None where the tests are out of sight, so that no signature may change.
    pub with_tests: Option<(&'c Modules, &'c Options)>,
    pub loops: Loops<'c, 'w>,
    pub families: Families<'w>,
    outlines: Vec<OnceCell<Result<Outline, Refusal>>>,
    pub lookups: OnceCell<Vec<Node<'w>>>,
}

impl<'c, 'w> Code<'c, 'w> {
    pub fn new(
        project: &'c Project,
        facts: &'c Facts<'c, 'w>,
        with_tests: Option<(&'c Modules, &'c Options)>,
    ) -> Self {
        let texts = project.sources.iter().map(|it| &*it.text).collect();
        let first_test = with_tests.map_or(usize::MAX, |it| it.0.first_test);
        Self {
            loops: Loops::new(facts.program, texts, move |it| {
                it.file.id.index() >= first_test
            }),
            sources: &project.sources,
            facts,
            program: facts.program,
            with_tests,
            families: Families::default(),
            lookups: OnceCell::new(),
            outlines: project.files.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &'w File> + use<'w> {
        (self.program.files.iter()).filter(|it| it.language == Language::Python)
    }

    /// The files whose text has the word, which spares a walk over the nodes of the others.
    pub fn files_with(&self, word: &str) -> impl Iterator<Item = &'w File> {
        self.files().filter(move |it| holds(self.text(it), word))
    }

    pub fn importers(&self, file: &'w File) -> impl Iterator<Item = &'w File> + Clone {
        let importers = self.facts.jobs.importers_of(file).iter();
        importers.map(|it| &self.program.files[it.index()])
    }

    pub fn text(&self, file: &File) -> &'c str {
        &self.sources[file.id.index()].text
    }

    pub fn place(&self, node: Node) -> String {
        place_of(&self.sources[node.file.id.index()], node)
    }

    pub fn is_test(&self, file: &File) -> bool {
        (self.with_tests).is_some_and(|it| file.id.index() >= it.0.first_test)
    }

    /// The outline of a file that may be edited.
    pub fn outline(&self, file: &File) -> Result<&Outline, Refusal> {
        let source = &self.sources[file.id.index()];
        let outline = self.outlines[file.id.index()].get_or_init(|| {
            files::ensure_source_editable(source)?;
            outline::of(&source.text).map_err(|_| Refusal::OffLimits {
                path: source.path.clone(),
                because: "does not parse as Python 3",
            })
        });
        outline.as_ref().map_err(Clone::clone)
    }

    /// `f"{len(recent(rows))=}"` prints the text of its expression, with any edit that is made in it.
    pub fn ensure_not_printed(&self, node: Node) -> Result<(), Refusal> {
        let (strings, text) = (
            &self.outline(node.file)?.interpolations,
            self.text(node.file),
        );
        let is_printed = |it: Node| {
            let after =
                text[it.span().end as usize..].trim_start_matches([' ', '\t', '\r', '\n', ')']);
            (strings.iter()).any(|string| string.contains(it.span()) && it.span().end < string.end)
                && (after.strip_prefix('='))
                    .is_some_and(|it| it.trim_start().starts_with(['}', '!', ':']))
        };
        match node.self_and_ancestors().any(is_printed) {
            true => Err(Refusal::PrintedCode(self.place(node))),
            false => Ok(()),
        }
    }

    /// None for a module's top-level code.
    pub fn definition(&self, root: Node) -> Option<&Definition> {
        let mut definitions = self.outline(root.file).ok()?.definitions.iter();
        let name = &root.function()?.name;
        definitions.find(|it| !name.is_empty() && it.name.start == root.span().start)
    }

    /// The function in whose body this one is defined.
    pub fn enclosing(&self, root: Node<'w>) -> Option<Node<'w>> {
        let own = self.definition(root)?.whole;
        let mut definitions = self.outline(root.file).ok()?.definitions.iter();
        let outer = definitions.rfind(|it| it.whole != own && it.whole.contains(own))?;
        let named = root.file.functions.iter().filter(|it| !it.name.is_empty());
        (named.map(|it| root.file.node(it.root))).find(|it| it.span().start == outer.name.start)
    }
}

pub fn holds(text: &str, part: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some()
}

pub fn imports(file: &File, library: &str) -> bool {
    (file.imports()).any(|it| it.path.split('.').next() == Some(library))
}
