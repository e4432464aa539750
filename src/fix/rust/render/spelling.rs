//! How a library's path is written at one place: as short as the imports there allow.

use crate::fix::rust::clocks::Read;
use crate::fix::rust::threading::Threading;
use crate::fix::rust::threading::code::Code;
use crate::fix::rust::workspace::EditableFile;
use crate::ir::{Node, Span};
use crate::lower::outline::UseEnd;

pub struct Speller<'s, 'c, 'w> {
    code: &'s Code<'c, 'w>,
    threading: &'s Threading<'w>,
    near: Node<'w>,
    editable: &'w EditableFile,
    /// The imports in scope: the name that each binds, or none for a glob, and its path.
    imports: Vec<(Option<&'w str>, Vec<&'w str>)>,
    /// The module that the place is in.
    module: Option<Span>,
}

impl<'s, 'c, 'w> Speller<'s, 'c, 'w> {
    /// For the place `offset` in the file of `near`.
    pub fn new(
        code: &'s Code<'c, 'w>,
        threading: &'s Threading<'w>,
        near: Node<'w>,
        offset: u32,
    ) -> Self {
        let editable = code.workspace.editable(near);
        let at = Span {
            start: offset,
            end: offset,
        };
        let module = module_around(editable, at);
        // A macro's paths are looked up where it is used.
        let is_in_macro = near.function().is_some_and(|it| it.name.ends_with('!'));
        let visible = editable.outline.uses.iter().filter(|it| {
            it.scope.contains(at)
                && module_around(editable, it.span) == module
                && (editable.is_test(at) || !editable.is_test(it.span))
                && !editable.outline.conditional_code.contains(&it.span)
                && !is_in_macro
        });
        let imports = visible
            .flat_map(|it| it.tree.leaves())
            .map(|(mut path, leaf)| {
                path.retain(|it| *it != "self");
                let name = match &leaf.end {
                    UseEnd::Name(name) if name == "self" => path.last().copied(),
                    UseEnd::Name(name) => Some(name.as_str()),
                    _ => None,
                };
                (name, path)
            });
        Self {
            code,
            threading,
            near,
            editable,
            imports: imports.collect(),
            module,
        }
    }

    /// Spells out each `{a::B}` in the template, unless one names a library that is out of reach.
    pub fn fill(&self, template: &str) -> Option<String> {
        let mut pieces = template.split('{');
        let mut filled = pieces.next()?.to_owned();
        for piece in pieces {
            let is_path = |it: &str| {
                it.contains("::")
                    && it
                        .chars()
                        .all(|it| it.is_alphanumeric() || "_:".contains(it))
            };
            match piece.split_once('}').filter(|(path, _)| is_path(path)) {
                Some((path, rest)) => filled.extend([&self.path(path)?, rest]),
                None => filled.extend(["{", piece]),
            }
        }
        Some(filled)
    }

    fn path(&self, path: &str) -> Option<String> {
        let (library, rest) = path.split_once("::")?;
        let root = self.library(library)?;
        let full: Vec<&str> = root
            .split("::")
            .chain(rest.split_terminator("::"))
            .collect();
        let name = full.last()?;
        let is_taken = |name: &str| {
            self.imports
                .iter()
                .any(|(bound, path)| *bound == Some(name) && path[..] != [name])
                || self.near.file.types.iter().any(|it| it.name == name)
                || self
                    .editable
                    .outline
                    .modules
                    .iter()
                    .any(|it| it.name == name)
        };
        let shortened = self.imports.iter().filter_map(|(bound, imported)| {
            // chrono offers the same types in its root, its prelude and its `offset`.
            let is_detour = |it: &&str| {
                library == "chrono" && (*it == "prelude" || *it == "offset" && bound.is_some())
            };
            let imported: Vec<&str> = imported
                .iter()
                .copied()
                .filter(|it| !is_detour(it))
                .collect();
            let below = full.strip_prefix(&imported[..])?;
            match bound {
                Some("_") => None,
                Some(bound) => Some([&[*bound], below].concat()),
                None => (below.len() == 1 && !is_taken(name)).then(|| below.to_vec()),
            }
        });
        if let Some(short) = shortened.min_by_key(Vec::len) {
            return Some(short.join("::"));
        }
        if self.is_read_by_bare_name(name, library) {
            return Some((*name).into());
        }
        let is_2015 = self.code.workspace.package(self.near).is_2015;
        let lead = if is_2015 || is_taken(full[0]) {
            "::"
        } else {
            ""
        };
        Some(format!("{lead}{}", full.join("::")))
    }

    /// Whether a read in this module shows that `name` comes in through a glob of the project's.
    /// Using it keeps that import in use.
    fn is_read_by_bare_name(&self, name: &str, library: &str) -> bool {
        let uses = self.editable.outline.uses.iter();
        let own = uses.filter(|it| module_around(self.editable, it.span) == self.module);
        let mut leaves = own.flat_map(|it| it.tree.leaves());
        !leaves.any(|(path, _)| path.contains(&name) || path.contains(&library))
            && self.threading.route.sites.keys().any(|&site| {
                site.file.id == self.near.file.id
                    && module_around(self.editable, site.span()) == self.module
                    && site
                        .name()
                        .split_once('.')
                        .is_some_and(|(holder, _)| holder == name)
                    && Read::at(site, self.code.program)
                        .is_some_and(|it| it.clock.library == library)
            })
    }

    /// The path by which this crate reaches the library.
    fn library(&self, library: &str) -> Option<String> {
        if library == "std" {
            return Some(library.into());
        }
        let workspace = self.code.workspace;
        let package = workspace.package(self.near);
        let is_named = |name: &str| self.editable.outline.words.iter().any(|it| it.name == name);
        let mut dependencies = package
            .dependencies
            .iter()
            .filter(|it| it.package == library);
        if let Some(dependency) =
            dependencies.find(|it| it.is_normal && !it.is_optional || is_named(&it.name))
        {
            return Some(dependency.name.clone());
        }
        let sites = self
            .threading
            .route
            .sites
            .keys()
            .filter(|it| it.file.id == self.near.file.id);
        let mut reads = sites.filter_map(|it| Read::at(*it, self.code.program));
        Some(reads.find(|it| it.clock.library == library)?.library_path)
    }
}

/// The innermost inline module around `at`.
fn module_around(editable: &EditableFile, at: Span) -> Option<Span> {
    let modules = editable.outline.modules.iter().filter(|it| it.is_inline);
    let inside = |it: &Span| it.start < at.start && at.end < it.end;
    modules
        .map(|it| it.span)
        .filter(inside)
        .max_by_key(|it| it.start)
}
