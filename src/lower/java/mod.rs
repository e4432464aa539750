//! The Java front end.

mod accessors;
mod annotations;
mod declarations;
mod expressions;
mod parse;
mod statements;

use std::sync::LazyLock;

use super::jvm::{self, Grammar, LOOSE_CODE, Rule, Syntax, Tree};
use super::{Lowered, Origin};
use crate::ir::{Language, NodeId, Shape, last_segment};

#[derive(Default)]
struct Java;

type Lowerer<'t> = jvm::Lowerer<'t, Java>;

impl jvm::Dialect for Java {
    fn expression<'t>(lowerer: &mut Lowerer<'t>, at: Syntax<'t>) -> NodeId {
        lowerer.expression(at)
    }
}

pub fn lower(text: &str, origin: &Origin) -> Lowered {
    let tree = parse::file(text).unwrap_or_else(|| recovering_tree(text));
    lower_tree(tree, origin)
}

fn recovering_tree(text: &str) -> Tree<'_> {
    static GRAMMAR: LazyLock<Grammar> =
        LazyLock::new(|| Grammar::new(tree_sitter_java::LANGUAGE.into()));
    Tree::parse(Language::Java, &GRAMMAR, text)
}

fn lower_tree(tree: Tree, origin: &Origin) -> Lowered {
    jvm::lower::<Java>(Language::Java, tree, origin, |it, root| it.file(root))
}

impl<'t> Lowerer<'t> {
    fn file(&mut self, root: Syntax<'t>) {
        let mut loose = Vec::new();
        for item in root.recovered() {
            match item.rule() {
                Rule::PackageDeclaration => self.packages = vec![declared_name(item)],
                Rule::ImportDeclaration => {
                    let path = declared_name(item);
                    let is_glob = item.find(Rule::Asterisk).is_some();
                    self.import((!is_glob).then(|| last_segment(&path)), path.clone());
                }
                Rule::ModuleDeclaration => {}
                _ if declarations::is_type(item) => self.type_declaration(item),
                _ => loose.push(item),
            }
        }
        // A compact source file has methods outside any class, and so has a broken one.
        if !loose.is_empty() {
            self.in_class(LOOSE_CODE, Shape::Concrete, |it| it.members(root, &loose));
        }
    }
}

/// The dotted name in a `package` or `import`.
fn declared_name(declaration: Syntax) -> String {
    let is_name = |it: &Syntax| matches!(it.rule(), Rule::Identifier | Rule::ScopedIdentifier);
    let name = declaration.children().find(is_name);
    name.map_or("", Syntax::text).split_whitespace().collect()
}
