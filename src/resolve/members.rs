//! A type's methods and subtypes, and the places that name it.

use super::{Meaning, Program, Target, TypeRef};
use crate::catalog::Fact;
use crate::ir::{Kind, Node, last_segment};

impl<'a> Program<'a> {
    /// The roots of the functions that a type itself declares, constructors included.
    pub fn functions_of(&self, holder: TypeRef<'a>) -> &[Node<'a>] {
        let functions = self.index.hierarchy.functions.get(&holder);
        functions.map_or(&[], Vec::as_slice)
    }

    /// The types that extend it, directly or not.
    pub fn subtypes(&self, holder: TypeRef<'a>) -> Vec<TypeRef<'a>> {
        self.index.hierarchy.with_subtypes(holder).split_off(1)
    }

    /// The type and the project's types that it extends.
    pub fn with_supertypes(&self, holder: TypeRef<'a>) -> Vec<TypeRef<'a>> {
        self.index.hierarchy.with_supertypes(holder)
    }

    /// The nodes that construct a type or pass it by name.
    pub fn type_uses(&self, holder: TypeRef<'a>) -> Vec<Node<'a>> {
        let mentions = self.mentions(holder.file.realm, last_segment(&holder.item.name));
        (mentions.iter().copied())
            .filter(|it| !it.is_target() && self.meaning(*it).contains(&Meaning::Type(holder)))
            .collect()
    }

    /// The project's functions of the name that a call spells.
    pub fn functions_named(&self, call: Node<'a>) -> &[Node<'a>] {
        let functions = self.index.functions.get(&(call.file.realm, call.name()));
        functions.map_or(&[], Vec::as_slice)
    }

    /// Whether a call of a method is linked to nothing, though it may mean one of the project's.
    pub fn is_unlinked(&self, call: Node<'a>) -> bool {
        let Some(receiver) = call.receiver() else {
            return false;
        };
        !self.knows(Fact::CommonMethods, call)
            && self.targets(call).is_empty()
            && self.meaning(call).is_empty()
            && self.role(call).is_none()
            && !matches!(self.type_of(receiver).head(), Some(Meaning::External(it)) if it.contains('.'))
    }

    /// Whether any call, field or string in the realm spells a function's name.
    pub fn is_mentioned(&self, root: Node<'a>) -> bool {
        let name = root.function().map_or("", |it| &it.name);
        (self.mentions(root.file.realm, name).iter()).any(|it| *it != root)
    }

    /// The unlinked calls that have a method's name and could fill its parameters.
    pub fn possible_callers(&self, root: Node<'a>) -> Vec<Node<'a>> {
        let Some(function) = root.function().filter(|it| it.has_receiver) else {
            return Vec::new();
        };
        let target = Target::method(root);
        let mentions = self.mentions(root.file.realm, &function.name);
        (mentions.iter().copied())
            .filter(|&it| it.kind() == Kind::Method && target.accepts(it) && self.is_unlinked(it))
            .collect()
    }
}
