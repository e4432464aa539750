//! `unguarded-upsert` where the message has a version, and the row leaves it out.

use super::conditions::field_name;
use super::{Fault, Order};
use crate::catalog::{Role, Topic, columns};
use crate::facts::input::{self, Input};
use crate::ir::{Kind, Node};

impl<'a> Order<'_, 'a> {
    /// A record of the input that the writing function reads the values from, and the version that it also has. The
    /// time of an event is one only in a stream, where one key's events follow each other.
    pub fn dropped_version(
        &self,
        values: &[Node<'a>],
        write: Node<'a>,
    ) -> Option<(Node<'a>, &'a str)> {
        let reads = values
            .iter()
            .filter(|it| matches!(it.kind(), Kind::Field | Kind::Index | Kind::Method));
        let mut records = reads.filter_map(|it| it.child(0)).filter(|it| {
            it.variable().is_some() && it.name() != "self" && it.root() == write.root()
        });
        records.find_map(|record| {
            let inferred = self.program.type_of(record);
            let declared = (inferred.project_types().take(1)).flat_map(|it| &it.item.fields);
            let read = record.occurrences().filter_map(|it| {
                let part = it
                    .parent()
                    .filter(|part| part.child(0) == Some(it) && !part.is_target())?;
                field_name(
                    part.child(1)
                        .filter(|it| it.kind() == Kind::Text && part.kind() == Kind::Index)
                        .unwrap_or(part),
                )
            });
            let fields = declared.map(|it| it.name.as_str()).chain(read);
            let version = (fields.filter(|it| columns::orders_states(it)))
                .min_by_key(|it| columns::is_event_time(it))?;
            let parts = self.field_slice([record]);
            let is_message = !self.program.topics(record.name()).has(Topic::Setting)
                && input::of(self.facts, record) >= Input::Assumed
                && !self.has_clock(&parts)
                && (!columns::is_event_time(version)
                    || parts.iter().any(|it| self.plays(*it, Role::Consumer)));
            is_message.then_some((record, version))
        })
    }
}

/// Says of an overwrite that the version is not even stored.
pub fn with_dropped_version<'a>(
    fault: Fault<'a>,
    record: Option<Node<'a>>,
    version: &str,
) -> Fault<'a> {
    let message = format!(
        "the record that arrives last wins: its `{version}` is neither stored nor compared"
    );
    Fault { message, ..fault }.with(record, "the record carries a time or version")
}
