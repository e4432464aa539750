//! Whether a program stores anything. One that only prints, plots or alerts has no data to get wrong.

use super::Jobs;
use super::starts::Start;
use crate::catalog::{Lint, Role, Topic};
use crate::facts::tables::Verb;
use crate::facts::{names, text};
use crate::ir::{Kind, Node};

const WRITES: [Role; 3] = [Role::Publish, Role::KeyedWrite, Role::ItemWrite];

impl<'a> Jobs<'_, 'a> {
    /// Whether the node is in a sensor, or only programs reach it that are seen to store nothing.
    pub fn stores_nothing(&self, node: Node<'a>) -> bool {
        let stores = |main: Node<'a>| {
            self.storing.get(main, || {
                self.search(&self.entry_functions(main), |it| self.may_store(it)) != Some(false)
            })
        };
        if self.program.plays(node.root(), Role::Sensor) {
            return true;
        }
        let walk = self.walk(self.site_of(node));
        let is_idle = |it: &Start<'a>| matches!(*it, Start::Program(main) if !stores(main));
        !walk.is_partial && !walk.starts.is_empty() && walk.starts.iter().all(is_idle)
    }

    /// Whether a library's function is given the project's own, or their results, as a statement.
    /// That is how a framework is started, which then stores what they make.
    fn hands_over(&self, call: Node<'a>) -> bool {
        let is_own = |it: Node<'a>| !self.program.callees(it).is_empty();
        let mut given = call.arguments().flat_map(|it| it.descendants().take(2));
        call.is_statement() && !self.program.meaning(call).is_empty() && given.any(is_own)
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
            // A notebook prints for its reader, and a script perhaps for the next program in a pipe.
            Some(model) if model.role == Role::Print => {
                let is_spelled = |it: Node<'a>| program.role(it) == Some(Role::Convert);
                !node.file.is_notebook()
                    && (node.ancestors().any(Node::is_loop) || node.arguments().any(is_spelled))
                    && !text::is_message(node)
            }
            Some(model) => model.role == Role::Sink && model.lint == Some(Lint::Stamp),
            None => names::of_callee(program, node).has(Topic::Emit) || self.hands_over(node),
        };
        (writes || WRITES.iter().any(|it| program.plays(node, *it)))
            && !program.plays(node, Role::Input)
            && !text::commands(program, node).has(Topic::Query)
            && !names::of_expression(program, node).has(Topic::Notice)
    }
}
