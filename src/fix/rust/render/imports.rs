//! Removes the imports that the edits leave unused, and no others.

use crate::fix::rust::threading::code::{Code, Correction};
use crate::fix::rust::workspace::EditableFile;
use crate::fix::splice::{self, Edit, Edits};
use crate::ir::Span;
use crate::lower::outline::{After, Use, UseEnd, UseTree, Word};

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Always,
    InTests,
    Never,
}

pub fn remove_unused(code: &Code, edits: &mut Edits) {
    let corrected = code
        .corrections
        .iter()
        .filter(|it| it.0 == Correction::Import);
    for &(_, file, _) in corrected {
        edits.entry(file).or_default();
    }
    for (&file, edits) in edits {
        let editable = &code.workspace.editables[file];
        let mut removals = Vec::new();
        for declaration in editable.outline.uses.iter().filter(|it| !it.is_public) {
            let mut unused = Vec::new();
            for (path, leaf) in declaration.tree.leaves() {
                let is_corrected =
                    code.corrections
                        .contains(&(Correction::Import, file, leaf.span.end as usize));
                let need = match need(code, file, declaration, &path, leaf, edits) {
                    Need::Always if is_corrected => Need::Never,
                    need => need,
                };
                unused.extend((need != Need::Always).then_some(leaf.span));
                if need == Need::InTests {
                    let (text, start) = (&editable.text, declaration.span.start as usize);
                    let (indent, end) = (
                        splice::indentation(text, start),
                        splice::line_break(text, start),
                    );
                    let lines = format!(
                        "{indent}#[cfg(test)]{end}{indent}use {};{end}",
                        path.join("::")
                    );
                    removals.push(Edit::insert(splice::line_start(text, start), lines));
                }
            }
            match is_all_among(&declaration.tree, &unused) {
                true => removals.push(Edit::delete(&editable.text, declaration.span.range())),
                false => remove_members(&editable.text, &declaration.tree, &unused, &mut removals),
            }
        }
        edits.extend(removals);
    }
}

/// Only an import that some replaced text used can have become unused.
fn need(
    code: &Code,
    file: usize,
    declaration: &Use,
    path: &[&str],
    leaf: &UseTree,
    edits: &[Edit],
) -> Need {
    let editable = &code.workspace.editables[file];
    let name = match &leaf.end {
        UseEnd::Name(name) if name == "self" => {
            path.iter().rev().nth(1).copied().unwrap_or_default()
        }
        UseEnd::Name(name) => name,
        _ => return Need::Always,
    };
    let in_scope = |span: Span| {
        declaration.scope.contains(span) && !is_shadowed(editable, declaration, name, span)
    };
    let is_use = |it: &&Word| {
        it.name == name
            && it.after == After::Other
            && in_scope(it.span)
            && !editable.outline.uses.iter().any(|other| {
                other.span.contains(it.span) && other.tree.path.first().is_none_or(|it| it != name)
            })
    };
    let is_replaced = |word: &&Word| {
        edits
            .iter()
            .any(|it| it.range.contains(&(word.span.start as usize)))
    };
    let (replaced, left): (Vec<&Word>, Vec<&Word>) = editable
        .outline
        .words
        .iter()
        .filter(is_use)
        .partition(is_replaced);
    let added = edits
        .iter()
        .filter(|it| starts_path(&it.text, name))
        .map(Edit::span);
    let uses: Vec<Span> = left
        .iter()
        .map(|it| it.span)
        .chain(added.filter(|it| in_scope(*it)))
        .collect();
    if replaced.is_empty() || uses.iter().any(|it| !editable.is_test(*it)) {
        return Need::Always;
    }
    // A module in another file sees its parent's imports through `super`.
    let module = format!("{}.", code.workspace.files[file].scopes[0].module);
    let inner = code
        .workspace
        .files
        .iter()
        .filter(|it| it.scopes[0].module.starts_with(&module));
    let mut inner_users = inner
        .map(|it| &code.workspace.editables[it.id.index()])
        .filter(|it| {
            let mut leaves = it.outline.uses.iter().flat_map(|it| it.tree.leaves());
            let inherits = |(path, leaf): (Vec<&str>, &UseTree)| {
                matches!(path.first(), Some(&("super" | "crate")))
                    && (matches!(leaf.end, UseEnd::Glob) || path.last() == Some(&name))
            };
            declaration.scope.start == 0
                && it.outline.words.iter().any(|it| it.name == name)
                && leaves.any(inherits)
        })
        .peekable();
    match inner_users.peek().is_some() || !uses.is_empty() {
        _ if inner_users.any(|it| !it.membership.is_test) => Need::Always,
        true => Need::InTests,
        false => Need::Never,
    }
}

/// Whether a nearer import of the name serves the place.
fn is_shadowed(editable: &EditableFile, declaration: &Use, name: &str, at: Span) -> bool {
    let mut nearer = editable.outline.uses.iter().filter(|it| {
        it.scope != declaration.scope
            && declaration.scope.contains(it.scope)
            && it.scope.contains(at)
    });
    nearer.any(|it| {
        it.tree.leaves().iter().any(|(path, leaf)| {
            path.first() != Some(&"super")
                && matches!(&leaf.end, UseEnd::Name(bound) if bound == name)
        })
    })
}

/// Whether the text has the name on its own or at the start of a path.
fn starts_path(text: &str, name: &str) -> bool {
    splice::occurrences(text, name).any(|at| !text[..at].ends_with("::"))
}

fn is_all_among(tree: &UseTree, unused: &[Span]) -> bool {
    let leaves = tree.leaves();
    !leaves.is_empty() && leaves.iter().all(|(_, leaf)| unused.contains(&leaf.span))
}

fn remove_members(text: &str, tree: &UseTree, unused: &[Span], edits: &mut Vec<Edit>) {
    let UseEnd::Group(members) = &tree.end else {
        return;
    };
    let (removed, kept): (Vec<&UseTree>, Vec<&UseTree>) =
        members.iter().partition(|it| is_all_among(it, unused));
    let written = &text[tree.span.range()];
    let is_plain = |it: &UseTree| !matches!(it.end, UseEnd::Group(_)) && it.path != ["self"];
    if !removed.is_empty()
        && !written.contains(['/', '\n'])
        && kept
            .iter()
            .all(|it| is_plain(it) || !it.leaves().iter().any(|it| unused.contains(&it.1.span)))
    {
        let list: Vec<&str> = kept.iter().map(|it| &text[it.span.range()]).collect();
        let open = tree.span.start as usize + written.find('{').unwrap_or_default();
        let group = match kept[..] {
            [only] if is_plain(only) => list.concat(),
            _ => format!("{{{}}}", list.join(", ")),
        };
        return edits.push(Edit::replace(open..tree.span.end as usize, group));
    }
    for member in removed {
        let range = member.span.range();
        let comma = usize::from(text[range.end..].starts_with(','));
        edits.push(Edit::delete(text, range.start..range.end + comma));
    }
    for member in kept {
        remove_members(text, member, unused, edits);
    }
}
