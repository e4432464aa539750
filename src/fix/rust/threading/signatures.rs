//! Which functions may be given one more parameter.

use super::code::Code;
use crate::catalog::{Topic, Words};
use crate::fix::files;
use crate::fix::refusal::Refusal;
use crate::fix::rust::workspace::packages::TargetKind;
use crate::fix::threading::title;
use crate::ir::{Builder, Node};
use crate::lower::outline::Signature;

impl<'w> Code<'_, 'w> {
    /// Whether the function is where one of the workspace's programs starts.
    pub fn is_entry_point(&self, root: Node<'w>) -> bool {
        let membership = self.workspace.editable(root).membership;
        let is_main = root
            .function()
            .is_some_and(|it| it.name == "main" && it.owner.is_none() && it.home == Builder::TOP);
        is_main && membership.is_root && membership.kind == TargetKind::Program
    }

    pub fn signature(&self, root: Node<'w>) -> Result<&'w Signature, Refusal> {
        let signature = self.workspace.editable(root).outline.signature(root.span());
        signature.ok_or_else(|| Refusal::Macro(self.workspace.place(root)))
    }

    pub fn ensure_editable(&self, node: Node<'w>) -> Result<(), Refusal> {
        let it = self.workspace.editable(node);
        files::ensure_editable(&it.path, &it.absolute, &it.text, &it.encoding)
    }

    /// Looks at all but whether it is exported, which depends on the whole repair.
    pub fn ensure_changeable(&self, root: Node<'w>) -> Result<(), Refusal> {
        self.ensure_editable(root)?;
        let signature = self.signature(root)?;
        let is_plain = |path: &&String| {
            path.split("::")
                .any(|it| Words::PlainAttributes.include(it))
        };
        let attribute = signature.attributes.iter().find(|it| !is_plain(it));
        let place = || self.workspace.place(root);
        match attribute.map(|it| (it, it.rsplit("::").next().unwrap_or(it))) {
            Some((path, name)) if Words::Routes.include(name) => {
                return Err(Refusal::Handler {
                    receiver: format!("#[{path}]"),
                    place: place(),
                });
            }
            Some((path, _)) => {
                return Err(Refusal::FixedSignature {
                    function: title(root),
                    by: format!("#[{path}]"),
                });
            }
            None if signature.has_abi => {
                return Err(Refusal::FixedSignature {
                    function: title(root),
                    by: "extern".into(),
                });
            }
            None => {}
        }
        let is_method = root
            .function()
            .is_some_and(|it| it.has_receiver && it.name == "now");
        let owner = self.trait_of(root).or(self.program.owner_of(root));
        match owner.filter(|it| is_method && self.program.topics(&it.item.name).has(Topic::Clock)) {
            Some(clock) => Err(Refusal::OwnClock(clock.item.name.clone())),
            None => Ok(()),
        }
    }
}
