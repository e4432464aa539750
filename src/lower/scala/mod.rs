//! The Scala front end, on tree-sitter. It reads Scala 2 and 3.

mod calls;
mod control;
mod definitions;
mod expressions;
mod selections;

use std::sync::LazyLock;

use super::jvm::{self, Grammar, LOOSE_CODE, Part, Rule, Syntax, is_capitalised};
use super::{Lowered, Origin};
use crate::ir::{Builder, Language, NodeId, Shape, VariableId};
use crate::limits;
pub use selections::tell_calls_from_fields;

#[derive(Default)]
struct Scala {
    /// The `_`s that no closure has taken as its parameters yet.
    placeholders: Vec<VariableId>,
}

type Lowerer<'t> = jvm::Lowerer<'t, Scala>;

impl jvm::Dialect for Scala {
    fn expression<'t>(lowerer: &mut Lowerer<'t>, at: Syntax<'t>) -> NodeId {
        lowerer.expression(at)
    }
}

pub fn lower(text: &str, origin: &Origin) -> Lowered {
    static GRAMMAR: LazyLock<Grammar> =
        LazyLock::new(|| Grammar::new(tree_sitter_scala::LANGUAGE.into()));
    let tree = jvm::Tree::parse(Language::Scala, &GRAMMAR, text);
    jvm::lower::<Scala>(Language::Scala, tree, origin, |it, root| it.file(root))
}

impl<'t> Lowerer<'t> {
    fn file(&mut self, root: Syntax<'t>) {
        let (mut types, mut loose) = (Vec::new(), Vec::new());
        self.outermost_items(root, &mut types, &mut loose);
        self.types(&types);
        // The members of a package object, top-level definitions, and the statements of a script.
        if !loose.is_empty() {
            self.in_class(LOOSE_CODE, Shape::Concrete, |this| {
                this.list_members(&loose);
                this.object_body(root, &loose);
            });
        }
    }

    fn outermost_items(
        &mut self,
        parent: Syntax<'t>,
        types: &mut Vec<Syntax<'t>>,
        loose: &mut Vec<Syntax<'t>>,
    ) {
        for item in parent.recovered() {
            match item.rule() {
                Rule::PackageClause | Rule::PackageObject => {
                    let name = item.word(Part::Name);
                    let outer = self.packages.last();
                    let package =
                        outer.map_or_else(|| name.to_owned(), |it| format!("{it}.{name}"));
                    self.packages.push(package);
                    if let Some(body) = item.part(Part::Body) {
                        self.outermost_items(body, types, loose);
                    }
                }
                Rule::ImportDeclaration => self.imports(item),
                _ if definitions::is_type(item) => types.push(item),
                _ => loose.push(item),
            }
        }
    }

    /// An import inside a class or block counts for the whole file.
    fn imports(&mut self, declaration: Syntax<'t>) {
        let mut path: Vec<&str> = Vec::new();
        let mut previous_end = declaration.span().start;
        for part in declaration.children() {
            let mut gap = part.span();
            (gap.start, gap.end) = (previous_end, gap.start);
            previous_end = part.span().end;
            if declaration.text_at(gap).contains(',') {
                self.import_last(&mut path);
            }
            if part.role() == Part::Path {
                path.push(part.name());
                continue;
            }
            let selectors = match part.rule() {
                Rule::NamespaceSelectors => part.children().collect(),
                _ => vec![part],
            };
            for selector in selectors {
                self.import_selector(&path, selector);
            }
            path.clear();
        }
        self.import_last(&mut path);
    }

    fn import_last(&mut self, path: &mut Vec<&str>) {
        if !path.is_empty() {
            self.import(path.last().copied(), self.absolute(path));
        }
        path.clear();
    }

    fn import_selector(&mut self, path: &[&str], selector: Syntax) {
        let (name, alias) = match selector.rule() {
            Rule::NamespaceWildcard | Rule::Wildcard => {
                for relative in self.below_wildcards(path) {
                    self.import(None, relative);
                }
                return self.import(None, self.absolute(path));
            }
            Rule::ArrowRenamedIdentifier | Rule::AsRenamedIdentifier => {
                (selector.word(Part::Name), selector.word(Part::Alias))
            }
            _ => (selector.name(), selector.name()),
        };
        if alias != "_" {
            self.import(Some(alias), self.absolute(&[path, &[name]].concat()));
        }
    }

    /// After `import org.apache.spark.sql._`, `import functions._` may mean a member of that package.
    fn below_wildcards(&self, path: &[&str]) -> Vec<String> {
        let [only] = path else { return Vec::new() };
        let wildcards = self.builder.file.imports().filter(|it| it.name.is_none());
        let paths = wildcards.map(|it| format!("{}.{only}", it.path));
        paths.take(limits::WILDCARD_IMPORTS).collect()
    }

    /// An import may start at an earlier import, or at an object of the class or the package.
    fn absolute(&self, segments: &[&str]) -> String {
        let written = segments.join(".");
        let first = segments.first().copied().unwrap_or_default();
        let nested = self.type_path(&written);
        if nested.len() > written.len() {
            let own = &self.builder.file.scopes[Builder::TOP.index()].module;
            return format!("{own}.{nested}");
        }
        match self.imported(first) {
            Some(start) => format!("{start}{}", &written[first.len()..]),
            None if is_capitalised(first) => format!("{}.{written}", self.package()),
            None => nested,
        }
    }
}
