//! What attributes say: test code, derives, and the calls that they hide.

use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

use super::{Lowerer, name};
use crate::ir::{Kind, NodeId, Span};

/// Whether the item exists only in tests or benchmarks.
pub fn is_test(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let Some(last) = attribute.path().segments.last() else {
            return false;
        };
        if last.ident == "cfg" {
            return nested(&attribute.meta).iter().any(needs_test);
        }
        ["test", "bench", "rstest", "test_case", "quickcheck"]
            .iter()
            .any(|mark| last.ident == mark)
    })
}

fn needs_test(condition: &Meta) -> bool {
    let path = condition.path();
    match condition {
        Meta::Path(_) => path.is_ident("test"),
        Meta::NameValue(pair) if path.is_ident("feature") => text_of(&pair.value)
            .is_some_and(|feature| feature.value().split(['-', '_']).any(names_tests)),
        Meta::List(_) if path.is_ident("all") => nested(condition).iter().any(needs_test),
        Meta::List(_) if path.is_ident("any") => nested(condition).iter().all(needs_test),
        _ => false,
    }
}

fn names_tests(word: &str) -> bool {
    matches!(word, "test" | "tests" | "testing" | "bench" | "benches")
}

/// The names of a type's derives and attribute macros.
pub fn marks(attributes: &[Attribute]) -> Vec<String> {
    let last_name = |meta: &Meta| Some(name(&meta.path().segments.last()?.ident));
    let mut marks = Vec::new();
    let mut pending: Vec<Meta> = attributes
        .iter()
        .filter(|attribute| !attribute.path().is_ident("doc"))
        .map(|attribute| attribute.meta.clone())
        .collect();
    while let Some(meta) = pending.pop() {
        if meta.path().is_ident("derive") || meta.path().is_ident("cfg_attr") {
            pending.extend(nested(&meta));
        } else {
            marks.extend(last_name(&meta));
        }
    }
    marks
}

/// The file that a `#[path = "..."]` names.
pub fn module_path(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|it| it.path().is_ident("path"))?;
    Some(text_of(&attribute.meta.require_name_value().ok()?.value)?.value())
}

/// The files that `#[path = "..."]` names, under any condition.
pub fn module_paths(attributes: &[Attribute]) -> Vec<String> {
    let metas = attributes
        .iter()
        .flat_map(|it| match it.path().is_ident("cfg_attr") {
            true => nested(&it.meta),
            false => vec![it.meta.clone()],
        });
    (metas.filter(|it| it.path().is_ident("path")))
        .filter_map(|it| Some(text_of(&it.require_name_value().ok()?.value)?.value()))
        .collect()
}

fn is_built_in(attribute: &syn::Path) -> bool {
    const NAMES: [&str; 8] = [
        "allow", "cfg", "cfg_attr", "deny", "doc", "expect", "inline", "serde",
    ];
    NAMES.iter().any(|name| attribute.is_ident(name))
}

fn nested(meta: &Meta) -> Vec<Meta> {
    let list = meta.require_list();
    list.and_then(|list| list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated))
        .map(|metas| metas.into_iter().collect())
        .unwrap_or_default()
}

fn text_of(expression: &syn::Expr) -> Option<&syn::LitStr> {
    match expression {
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) => Some(text),
        _ => None,
    }
}

impl Lowerer<'_> {
    /// Whether code with these attributes is left out.
    pub(super) fn drops(&self, attributes: &[Attribute]) -> bool {
        !self.keeps_tests && is_test(attributes)
    }

    /// Attribute macros with arguments, such as `#[cached(time = 60)]`, as calls of `cached!`.
    pub(super) fn attribute_calls(&mut self, attributes: &[Attribute]) -> Vec<NodeId> {
        let lists = attributes
            .iter()
            .filter_map(|it| it.meta.require_list().ok())
            .filter(|list| !is_built_in(&list.path));
        lists
            .map(|list| {
                let arguments = self.macro_arguments(list.tokens.clone());
                let (path, at) = self.path(&list.path);
                let at = at.to(self.span(list.delimiter.span().join()));
                self.builder
                    .named(Kind::Call, &(path + "!"), at, &arguments)
            })
            .collect()
    }

    /// Attribute macros by name alone, such as `#[tokio::main]`, in a function of their own.
    pub(super) fn attribute_names<'i>(
        &mut self,
        attributes: impl Iterator<Item = &'i Attribute>,
    ) -> Vec<NodeId> {
        let mut names = Vec::new();
        for attribute in attributes.filter(|it| !is_built_in(it.path())) {
            let (path, at) = self.path(attribute.path());
            let name = self.builder.named(Kind::Path, &(path + "!"), at, &[]);
            self.top_level("", name);
            names.push(name);
        }
        names
    }

    /// `#[serde(default = "f")]` on a field, as "the input's field, or else `f()`".
    pub(super) fn field_default(
        &mut self,
        field: &str,
        attributes: &[Attribute],
    ) -> Option<NodeId> {
        let (function, at): (String, Span) = attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("serde"))
            .flat_map(|attribute| nested(&attribute.meta))
            .find_map(|meta| {
                let pair = meta.require_name_value().ok()?;
                let text = text_of(&pair.value).filter(|_| pair.path.is_ident("default"))?;
                let path: syn::Path = text.parse().ok()?;
                Some((self.path(&path).0, self.span(text.span())))
            })?;
        let owner = self.owner.clone()?;
        let input = self.builder.named(Kind::Path, &owner, at, &[]);
        let given = self.builder.named(Kind::Field, field, at, &[input]);
        let default = self.builder.named(Kind::Call, &function, at, &[]);
        let value = self.builder.node(Kind::Fallback, at, &[given, default]);
        Some(self.builder.named(Kind::Named, field, at, &[value]))
    }
}
