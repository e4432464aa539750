//! Paths, written types and `use` declarations.

use syn::{GenericArgument, PathArguments, Type, TypeParamBound, UseTree};

use super::{Lowerer, name};
use crate::ir::{Declared, Import, Span};

impl Lowerer<'_> {
    /// A path with dots, and with `crate`, `self`, `super` and `Self` spelled out.
    pub(super) fn path(&self, path: &syn::Path) -> (String, Span) {
        let mut idents = path.segments.iter().map(|segment| &segment.ident);
        let Some(first) = idents.next() else {
            return Default::default();
        };
        let mut at = self.span(first.span());
        if let Some(last) = idents.next_back() {
            at = at.to(self.span(last.span()));
        }
        (self.path_text(path), at)
    }

    pub(super) fn path_text(&self, path: &syn::Path) -> String {
        let mut dotted = String::new();
        for segment in &path.segments {
            self.extend_path(&mut dotted, name(&segment.ident));
        }
        dotted
    }

    /// `<T as Trait>::f` is `T.f`, and `T::f` is `Bound.f` when `T` is a type parameter.
    pub(super) fn value_path(&self, path: &syn::ExprPath) -> (String, Span) {
        let (dotted, at) = self.path(&path.path);
        let Some((first, rest)) = dotted.split_once('.') else {
            return match path.qself.as_ref().and_then(|it| self.type_name(&it.ty)) {
                Some(owner) => (format!("{owner}.{dotted}"), at),
                None => (dotted, at),
            };
        };
        if let Some(owner) = path.qself.as_ref().and_then(|it| self.type_name(&it.ty)) {
            return (format!("{owner}.{}", crate::ir::last_segment(rest)), at);
        }
        match self.bounds_of(first).and_then(|bounds| bounds.first()) {
            Some(bound) => (format!("{bound}.{rest}"), at),
            None => (dotted, at),
        }
    }

    fn extend_path(&self, dotted: &mut String, segment: String) {
        let is_first = dotted.is_empty();
        match segment.as_str() {
            "crate" if is_first => dotted.push_str(&self.origin.root),
            "self" if is_first => dotted.push_str(&self.module),
            "self" => {}
            "Self" if is_first => dotted.push_str(self.owner.as_deref().unwrap_or("Self")),
            "super" => {
                if is_first {
                    dotted.push_str(&self.module);
                }
                dotted.truncate(dotted.rfind('.').unwrap_or(dotted.len()));
            }
            _ if is_first => *dotted = segment,
            _ => {
                dotted.push('.');
                dotted.push_str(&segment);
            }
        }
    }

    pub(super) fn import_tree(&mut self, tree: &UseTree, prefix: &str) {
        let extended = |ident: &syn::Ident| {
            let mut path = prefix.to_owned();
            self.extend_path(&mut path, name(ident));
            path
        };
        match tree {
            UseTree::Path(step) => self.import_tree(&step.tree, &extended(&step.ident)),
            UseTree::Name(leaf) => {
                let path = extended(&leaf.ident);
                self.import(Some(crate::ir::last_segment(&path).to_owned()), path);
            }
            UseTree::Rename(leaf) => self.import(Some(name(&leaf.rename)), extended(&leaf.ident)),
            UseTree::Glob(_) => self.import(None, prefix.to_owned()),
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.import_tree(tree, prefix);
                }
            }
        }
    }

    pub(super) fn import(&mut self, name: Option<String>, path: String) {
        let scope = &mut self.builder.file.scopes[self.scope.index()];
        scope.imports.push(Import { name, path });
    }

    pub(super) fn declared(&self, written: &Type) -> Declared {
        let mut mentions = Vec::new();
        self.mention_type(written, &mut mentions);
        mentions
    }

    /// The outermost path in a written type.
    pub(super) fn type_name(&self, written: &Type) -> Option<String> {
        self.declared(written).into_iter().next().map(String::from)
    }

    /// Brings type parameters into scope. The caller truncates `self.generics` afterwards.
    pub(super) fn enter_generics(&mut self, generics: &syn::Generics) {
        for parameter in generics.type_params() {
            let mut bounds = Vec::new();
            self.mention_bounds(&parameter.bounds, &mut bounds);
            for predicate in generics.where_clause.iter().flat_map(|it| &it.predicates) {
                if let syn::WherePredicate::Type(predicate) = predicate
                    && let Type::Path(bounded) = &predicate.bounded_ty
                    && bounded.path.is_ident(&parameter.ident)
                {
                    self.mention_bounds(&predicate.bounds, &mut bounds);
                }
            }
            self.generics.push((name(&parameter.ident), bounds));
        }
    }

    fn bounds_of(&self, parameter: &str) -> Option<&Declared> {
        let mut in_scope = self.generics.iter().rev();
        Some(&in_scope.find(|(name, _)| name == parameter)?.1)
    }

    fn mention_type(&self, written: &Type, mentions: &mut Declared) {
        match written {
            Type::Path(path) => self.mention_path(&path.path, mentions),
            Type::Reference(reference) => self.mention_type(&reference.elem, mentions),
            Type::Paren(inner) => self.mention_type(&inner.elem, mentions),
            Type::Group(inner) => self.mention_type(&inner.elem, mentions),
            Type::Ptr(pointer) => self.mention_type(&pointer.elem, mentions),
            Type::ImplTrait(bounded) => self.mention_bounds(&bounded.bounds, mentions),
            Type::TraitObject(bounded) => self.mention_bounds(&bounded.bounds, mentions),
            Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. }) => {
                mentions.push("slice".into());
                self.mention_type(elem, mentions);
            }
            Type::Tuple(tuple) if !tuple.elems.is_empty() => {
                mentions.push("tuple".into());
                for element in &tuple.elems {
                    self.mention_type(element, mentions);
                }
            }
            _ => {}
        }
    }

    fn mention_bounds<'b>(
        &self,
        bounds: impl IntoIterator<Item = &'b TypeParamBound>,
        mentions: &mut Declared,
    ) {
        const MARKERS: [&str; 7] = ["Clone", "Copy", "Debug", "Send", "Sized", "Sync", "Unpin"];
        for bound in bounds {
            if let TypeParamBound::Trait(bound) = bound
                && !MARKERS.iter().any(|marker| bound.path.is_ident(marker))
            {
                self.mention_path(&bound.path, mentions);
            }
        }
    }

    fn mention_path(&self, path: &syn::Path, mentions: &mut Declared) {
        let dotted = self.path_text(path);
        match self.bounds_of(&dotted) {
            Some(bounds) => mentions.extend_from_slice(bounds),
            None => mentions.push(dotted.into()),
        }
        let Some(PathArguments::AngleBracketed(generic)) =
            path.segments.last().map(|last| &last.arguments)
        else {
            return;
        };
        for argument in &generic.args {
            if let GenericArgument::Type(inner)
            | GenericArgument::AssocType(syn::AssocType { ty: inner, .. }) = argument
            {
                self.mention_type(inner, mentions);
            }
        }
    }
}
