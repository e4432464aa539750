//! Whether a program stores anything. One that only prints, plots or alerts has no data to get wrong.

use super::Jobs;
use super::starts::Start;
use crate::catalog::{Lint, Role, Topic};
use crate::facts::tables::Verb;
use crate::facts::{names, text};
use crate::ir::{Kind, Node};

const WRITES: [Role; 3] = [Role::Publish, Role::KeyedWrite, Role::ItemWrite];

impl<'a> Jobs<'_, 'a> {
    /// Whether only programs reach the node, and none of them is seen to store anything.
    pub fn stores_nothing(&self, node: Node<'a>) -> bool {
        let stores = |main: Node<'a>| {
            self.storing.get(main, || {
                self.search(&self.entry_functions(main), |it| self.may_store(it)) != Some(false)
            })
        };
        let walk = self.walk(self.site_of(node));
        let is_idle = |it: &Start<'a>| matches!(*it, Start::Program(main) if !stores(main));
        !walk.is_partial && !walk.starts.is_empty() && walk.starts.iter().all(is_idle)
    }

    fn may_store(&self, node: Node<'a>) -> bool {
        let program = self.program;
        if node.kind() == Kind::Text {
            let mut statements = self.tables.statements_in(node).into_iter();
            return node.name().ends_with(".sql")
                || statements.any(|it| it.writes_rows() || it.verb == Verb::Delete);
        }
        if !node.is_call() || !program.callees(node).is_empty() {
            return false;
        }
        let writes = match program.model(node) {
            Some(model) => model.role == Role::Sink && model.lint == Some(Lint::Stamp),
            None => names::of_callee(program, node).has(Topic::Emit),
        };
        (writes || WRITES.iter().any(|it| program.plays(node, *it)))
            && !program.plays(node, Role::Input)
            && !text::commands(program, node).has(Topic::Query)
            && !names::of_expression(program, node).has(Topic::Notice)
    }
}
