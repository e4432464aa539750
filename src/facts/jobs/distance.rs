//! Whether a piece of code lies near the place where its job takes records in.
//!
//! A large program reaches all of its code, including that which manages clusters, logins and
//! caches. The code that handles records is a few calls below a read or an engine's callback.

use super::Jobs;
use crate::catalog::Role;
use crate::dataflow::reachable;
use crate::ir::{File, FunctionRole, Language, Node};
use crate::limits;

/// Every program reads some file or table, so such a read says less than a stream or a task does.
const TAKERS: [(Role, u8); 5] = [
    (Role::Callback, limits::CALLS_BELOW_A_STREAM),
    (Role::Consumer, limits::CALLS_BELOW_A_STREAM),
    (Role::Task, limits::CALLS_BELOW_A_STREAM),
    (Role::Job, limits::CALLS_BELOW_A_STREAM),
    (Role::Input, limits::CALLS_BELOW_A_READ),
];

impl<'a> Jobs<'_, 'a> {
    /// A library's callers bring the records, and a job that the user chose handles them throughout.
    pub fn is_near_records(&self, node: Node<'a>) -> bool {
        node.file.language.is_query()
            || self
                .nearness
                .get(node.root(), || self.is_below_a_taker(node.root()))
            || !self.has_programs(node.file)
            || self.is_chosen(node)
    }

    fn is_below_a_taker(&self, start: Node<'a>) -> bool {
        let program = self.program;
        let mut is_near = false;
        reachable([(start, 0)], limits::CALLERS, |(root, distance)| {
            let takes = |&(role, most): &(Role, u8)| {
                distance <= most
                    && (self.marked(root.file, role).iter()).any(|it| it.root() == root)
            };
            is_near = is_near || TAKERS.iter().any(takes);
            if is_near || distance == limits::CALLS_BELOW_A_STREAM {
                return Vec::new();
            }
            let mut earlier = Vec::from_iter(program.callers(root).iter().map(|it| it.root()));
            // What a constructor sets up is there for the object's methods.
            if distance == 0
                && root
                    .function()
                    .is_some_and(|it| it.role != FunctionRole::Plain)
            {
                let owner = program.owner_of(root);
                earlier.extend(owner.into_iter().flat_map(|it| program.functions_of(it)));
            }
            earlier.into_iter().map(|it| (it, distance + 1)).collect()
        });
        is_near
    }

    /// Whether the project has so few files of code that all of them serve one purpose.
    pub fn is_small(&self) -> bool {
        let mut code = (self.program.files.iter()).filter(|it| it.language != Language::Config);
        code.nth(limits::SMALL_PROJECT).is_none()
    }

    /// Whether the project is neither a library nor so small that all of it serves one purpose.
    fn has_programs(&self, file: &'a File) -> bool {
        self.has_programs.get(file.realm, || {
            let mut files = (self.program.files.iter()).filter(|it| it.realm == file.realm);
            let has_main = |file: &'a File| match file.language {
                Language::Python => file.names().iter().any(|it| &**it == "__main__"),
                _ => (file.functions.iter()).any(|it| self.is_main(file.node(it.root))),
            };
            files.clone().nth(limits::SMALL_PROJECT).is_some()
                && (files.any(has_main)
                    || self
                        .marked_in_realm(file.realm, Role::Callback)
                        .next()
                        .is_some())
        })
    }
}
