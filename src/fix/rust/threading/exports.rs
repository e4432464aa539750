//! What a library lets other crates call.

use super::code::Code;
use crate::fix::rust::workspace::packages::TargetKind;
use crate::ir::{Node, last_segment};
use crate::lower::outline::UseEnd;

impl<'w> Code<'_, 'w> {
    /// Whether code outside the function's library can call it.
    pub fn is_exported(&self, root: Node<'w>) -> bool {
        let Some(function) = root.function().filter(|it| it.is_public) else {
            return false;
        };
        if self.workspace.editable(root).membership.kind != TargetKind::Library
            || self.workspace.is_test(root)
        {
            return false;
        }
        let Some(owner) = self.trait_of(root).or(self.program.owner_of(root)) else {
            // A type that a macro makes, such as a derived builder, may be handed out anywhere.
            return function.owner.is_some()
                || self.is_reachable(
                    root,
                    &root.file.scopes[function.home.index()].module,
                    &function.name,
                );
        };
        let name = &owner.item.name;
        let outline = &self.workspace.editables[owner.file.id.index()].outline;
        let is_handed_out = || {
            let mut functions = self
                .realm(root)
                .flat_map(|file| file.functions.iter().map(move |it| (file, it)));
            functions.any(|(file, it)| {
                it.is_public
                    && it.returns.iter().any(|it| last_segment(it) == name)
                    && self.is_reachable(
                        root,
                        &file.scopes[it.home.index()].module,
                        it.owner.as_deref().map_or(&it.name, last_segment),
                    )
            })
        };
        outline.public_types.contains(name)
            && (self.is_reachable(
                root,
                &owner.file.scopes[owner.item.scope.index()].module,
                name,
            ) || is_handed_out())
    }

    /// Whether a public item can be named from outside, through public modules or a `pub use`.
    fn is_reachable(&self, near: Node<'w>, module: &str, name: &str) -> bool {
        let prefixes = module
            .match_indices('.')
            .map(|(dot, _)| &module[..dot])
            .chain([module]);
        let hidden: Vec<&str> = (prefixes
            .skip_while(|it| !self.workspace.private_modules.contains(*it))
            .map(last_segment))
        .collect();
        if module.contains('{') || module.starts_with('<') {
            return false;
        }
        let package = self.workspace.editable(near).membership.package;
        let editables = self
            .workspace
            .editables
            .iter()
            .filter(|it| it.membership.package == package);
        let exports = editables
            .flat_map(|it| &it.outline.uses)
            .filter(|it| it.is_public);
        hidden.is_empty()
            || exports.flat_map(|it| it.tree.leaves()).any(|(path, leaf)| {
                let last = path
                    .iter()
                    .rfind(|it| **it != "self")
                    .copied()
                    .unwrap_or_default();
                hidden.contains(&last) || last == name && matches!(leaf.end, UseEnd::Name(_))
            })
    }
}
