//! Fields and globals: which declaration a use means, and where each is read.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{GlobalRef, Meaning, Program, TypeRef, grouped};
use crate::catalog::Fact;
use crate::ir::{Kind, Node, last_segment};

impl<'a> Program<'a> {
    /// The types whose field a `Field`, a `Path`, or a `Named` in a record may mean.
    pub fn field_holders(&self, node: Node<'a>) -> Vec<TypeRef<'a>> {
        let name = last_segment(node.name());
        if node.kind() == Kind::Named {
            let record = node.parent().and_then(|it| self.constructed_type(it));
            return Vec::from_iter(record.and_then(|it| self.field_holder(it, name)));
        }
        let meanings = self.meaning(node);
        let base = node.child(0).filter(|_| node.kind() == Kind::Field);
        let Some(base) = base.filter(|_| meanings.is_empty()) else {
            let holders = meanings.iter().filter_map(|it| match it {
                Meaning::Field(holder) => Some(*holder),
                _ => None,
            });
            return holders.collect();
        };
        let inferred = self.type_of(base);
        let mut declared = inferred.project_types();
        if let Some(holder) = declared.find_map(|it| self.field_holder(it, name)) {
            return vec![holder];
        }
        if inferred.is_exact || name.starts_with(|it: char| it.is_ascii_digit()) {
            return Vec::new();
        }
        let all = self.index.types_with_field.get(&(node.file.realm, name));
        let all = all.map_or(&[][..], Vec::as_slice);
        let is_meant = |it: &TypeRef| all.len() == 1 || it.file.id == node.file.id;
        all.iter().copied().filter(is_meant).collect()
    }

    /// The type, or the nearest one that it extends, that declares the field.
    pub fn field_holder(&self, start: TypeRef<'a>, name: &str) -> Option<TypeRef<'a>> {
        let declares = |holder: &TypeRef| holder.item.fields.iter().any(|it| it.name == name);
        let inherited = || {
            self.with_supertypes(start)
                .into_iter()
                .skip(1)
                .find(declares)
        };
        Some(start).filter(declares).or_else(inherited)
    }

    /// The `Field` and `Path` nodes that read a field, and the `Named` patterns that bind it.
    pub fn field_reads(&self, holder: TypeRef<'a>, name: &'a str) -> Rc<[Node<'a>]> {
        self.field_reads.get((holder, name), || {
            let realm = holder.file.realm;
            let by_holder = self.reads_by_holder.get_settled((realm, name), || {
                let mentions = self.mentions(realm, name);
                let reads = mentions.iter().filter(|it| match it.kind() {
                    Kind::Field | Kind::Path => !it.is_target(),
                    Kind::Named => it.is_target(),
                    _ => false,
                });
                grouped(reads.flat_map(|&it| self.with_holders(it, it)))
            });
            by_holder
                .get(&holder)
                .map_or_else(Rc::default, |it| it[..].into())
        })
    }

    /// `value` with each distinct type whose field `place` may mean.
    fn with_holders(
        &self,
        place: Node<'a>,
        value: Node<'a>,
    ) -> impl Iterator<Item = (TypeRef<'a>, Node<'a>)> {
        let holders = IndexSet::<_, FxBuildHasher>::from_iter(self.field_holders(place));
        holders.into_iter().map(move |it| (it, value))
    }

    /// The global that a `Path` or `Field` names.
    pub fn global(&self, node: Node<'a>) -> Option<GlobalRef<'a>> {
        self.meaning(node).iter().find_map(|it| match it {
            Meaning::Global(global) => Some(*global),
            _ => None,
        })
    }

    pub fn global_uses(&self, global: GlobalRef<'a>) -> Vec<Node<'a>> {
        let mentions = self.mentions(global.file.realm, &global.item.name);
        (mentions.iter().copied())
            .filter(|&it| it.kind() != Kind::Named && self.global(it) == Some(global))
            .collect()
    }

    /// Whether a derive, annotation or base class shows that the type is written out.
    pub fn is_serialized(&self, holder: TypeRef<'a>) -> bool {
        let mut marks = holder.item.marks.iter().chain(&holder.item.supertypes);
        marks.any(|mark| (self.catalog).knows(holder.file.language, Fact::DataMarks, mark))
    }

    /// The calls that make an object of the type.
    pub fn constructions(&self, holder: TypeRef<'a>) -> Vec<Node<'a>> {
        let mentions = self.mentions(holder.file.realm, last_segment(&holder.item.name));
        (mentions.iter().copied())
            .filter(|&it| {
                it.is_call() && !it.is_target() && self.constructed_type(it) == Some(holder)
            })
            .collect()
    }

    /// Whether any code names the type, apart from its own methods.
    pub fn is_used(&self, holder: TypeRef<'a>) -> bool {
        let name = holder.item.name.as_str();
        let elsewhere = |node: &Node<'a>| self.owner_of(node.root()) != Some(holder);
        let mut files = self.files.iter().filter(|it| it.realm == holder.file.realm);
        files.any(|file| {
            let names_it = |path: &str| path.split('.').any(|segment| segment == name);
            file.names().iter().any(|it| names_it(it))
                && file
                    .nodes()
                    .any(|it| it.kind() != Kind::Text && names_it(it.name()) && elsewhere(&it))
        })
    }

    /// The reads of the field or global that `place` names.
    pub fn reads_of_place(&self, place: Node<'a>) -> Vec<Node<'a>> {
        let mut reads = match self.global(place) {
            Some(global) => self.global_uses(global),
            None => (self.field_holders(place).into_iter().take(1))
                .flat_map(|it| self.field_reads(it, last_segment(place.name())).to_vec())
                .collect(),
        };
        reads.retain(|it| !it.is_target());
        reads
    }

    /// The values that are given to that field or global, by an assignment or a construction.
    pub fn values_of_place(&self, place: Node<'a>) -> Rc<[Node<'a>]> {
        if let Some(global) = self.global(place) {
            return (self.global_uses(global).into_iter())
                .filter_map(Node::assigned_value)
                .collect();
        }
        let (name, holders) = (last_segment(place.name()), self.field_holders(place));
        let [holder] = holders[..] else {
            return Rc::default();
        };
        self.field_values.get((holder, name), || {
            let realm = holder.file.realm;
            let by_holder = self.values_by_holder.get_settled((realm, name), || {
                let mentions = self.mentions(realm, name);
                let written = mentions.iter().filter_map(|&it| match it.kind() {
                    Kind::Named if !it.is_target() => Some((it, it.child(0)?)),
                    Kind::Field | Kind::Path => Some((it, it.assigned_value()?)),
                    _ => None,
                });
                grouped(written.flat_map(|(place, value)| self.with_holders(place, value)))
            });
            let position = holder.item.fields.iter().position(|it| it.name == name);
            let plain = self
                .constructions(holder)
                .into_iter()
                .filter(|it| self.targets(*it).is_empty());
            let positional = plain.filter_map(|it| it.arguments().nth(position?));
            (by_holder.get(&holder).into_iter().flatten().copied())
                .chain(positional.filter(|it| it.kind() != Kind::Named))
                .collect()
        })
    }
}
