//! Annotations, which are lowered as calls that the class makes.

use super::{Lowerer, Part, Rule, Signature, Syntax};
use crate::catalog::Words;
use crate::ir::{Annotated, Kind, NodeId, last_segment};

/// These speak only to the compiler.
const FOR_THE_COMPILER: &[&str] = &[
    "Override",
    "SuppressWarnings",
    "Deprecated",
    "Nullable",
    "inline",
    "transient",
];

impl<'t, L> Lowerer<'t, L> {
    /// Lowers the annotations of the method that was added last.
    pub fn annotate_method(&mut self, annotations: impl Iterator<Item = Syntax<'t>>) {
        let last = self.builder.file.functions.last();
        if let Some((root, name)) = last.map(|it| (it.root, it.name.clone())) {
            self.annotate(annotations, Some(Annotated::Function(root)), Some(&name));
        }
    }

    pub fn annotate_class(&mut self, annotations: impl Iterator<Item = Syntax<'t>>) {
        let class = Annotated::Type(self.class().index);
        self.annotate(annotations, Some(class), None);
    }

    pub fn annotate_field(&mut self, annotations: impl Iterator<Item = Syntax<'t>>) {
        self.annotate(annotations, None, None);
    }

    /// Each call is given its keywords without their values, and then the method that it stands on.
    fn annotate(
        &mut self,
        annotations: impl Iterator<Item = Syntax<'t>>,
        annotated: Option<Annotated>,
        method: Option<&str>,
    ) {
        for annotation in annotations {
            let name = annotation.word(Part::Name);
            if name.is_empty() || FOR_THE_COMPILER.contains(&last_segment(name)) {
                continue;
            }
            let mut arguments: Vec<NodeId> = Vec::new();
            for pair in annotation.inside(Part::Arguments) {
                if let Some(key) = pair.part(Part::Key) {
                    let value = self.node(Kind::Opaque, pair, &[]);
                    arguments.push(self.named(Kind::Named, key.name(), pair, &[value]));
                }
            }
            if Words::HoldsSql.include(last_segment(name)) {
                arguments.extend(self.statement_text(annotation));
            }
            if let Some(method) = method {
                let method = format!("{}.{method}", self.class().path);
                arguments.push(self.named(Kind::Path, &method, annotation, &[]));
            }
            let call = self.named(Kind::Call, &self.type_path(name), annotation, &arguments);
            self.class().annotations.push(call);
            if let Some(annotated) = annotated {
                self.builder.annotate(annotated, call);
            }
        }
    }

    /// The strings of an annotation, joined into one.
    fn statement_text(&mut self, annotation: Syntax<'t>) -> Option<NodeId> {
        let literals = (annotation.descendants()).filter(|it| it.rule() == Rule::StringLiteral);
        let parts = Vec::from_iter(literals.map(|it| self.string(it)));
        if parts.len() < 2 {
            return parts.first().copied();
        }
        // MyBatis puts a space between the strings of a list.
        let list = self.node(Kind::List, annotation, &parts);
        let space = self.named(Kind::Text, " ", annotation, &[]);
        Some(self.named(Kind::Method, "join", annotation, &[space, list]))
    }

    /// Gives the class a function that holds its annotations.
    pub(super) fn finish_annotations(&mut self) {
        let calls = std::mem::take(&mut self.class().annotations);
        let Some(at) = calls.first().map(|it| self.builder.get(*it).span()) else {
            return;
        };
        let body = self.builder.node(Kind::Statements, at, &calls);
        self.add_function(Signature::of_static_code(), at, &[body]);
    }
}
