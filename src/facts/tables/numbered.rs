//! Numbered scripts outside a folder of migrations. Most are the steps of a pipeline, but
//! `0045-View-Sales-Alter.sql` takes the place of `0017-View-Sales-Create.sql`.

use super::migrations::leading_numbers;
use super::{StatementRef, Tables};
use crate::catalog::Words;
use crate::ir::statement::{Object, Verb};
use crate::ir::{File, Node};

impl<'a> Tables<'a> {
    /// Whether a later script of the folder is named as a change to the view or routine around the
    /// node and defines it anew, and no step up to that one takes rows from the view.
    pub(super) fn is_redefined_by_later_script(&self, node: Node<'a>) -> bool {
        let Some(own) = Script::of(node.file) else {
            return false;
        };
        let definition = StatementRef::around(node).map(|it| it.routine().unwrap_or(it));
        let Some((definition, table)) = definition.and_then(|it| Some((it, it.table()?))) else {
            return false;
        };
        let object = definition.outline.object;
        if !matches!(object, Object::View | Object::Routine) {
            return false;
        }
        let sibling = |file: &'a File| Script::of(file).filter(|it| it.folder == own.folder);
        let changes = self.index().targeting(table.name).iter().filter(|it| {
            it.outline.object == object
                && it.outline.replaces
                && it.verb != Verb::Drop
                && it
                    .table()
                    .is_some_and(|it| it.schema.eq_ignore_ascii_case(table.schema))
        });
        let next = (changes.filter_map(|it| sibling(it.node.file)))
            .filter(|it| it.number > own.number && it.is_named_as_change())
            .map(|it| it.number)
            .min();
        next.is_some_and(|next| {
            let mut steps = self.index().reads(table).filter_map(|read| {
                let file = read.table.file;
                let statement = file.sql.statement(file.sql.query(read.query).statement);
                sibling(file)
                    .filter(|_| statement.routine.is_none() && statement.object != Object::View)
            });
            !steps.any(|it| own.number <= it.number && it.number <= next)
        })
    }
}

struct Script<'a> {
    folder: &'a str,
    name: &'a str,
    number: Vec<u64>,
}

impl<'a> Script<'a> {
    fn of(file: &'a File) -> Option<Self> {
        let path = file.path.as_str();
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let number = leading_numbers(name);
        (file.language.is_query() && !number.is_empty()).then_some(Self {
            folder,
            name,
            number,
        })
    }

    fn is_named_as_change(&self) -> bool {
        let name = self.name.to_ascii_lowercase();
        let mut words = name.split(['.', '_', '-', ' ']);
        words.any(|it| Words::Redefinition.include(it))
    }
}
