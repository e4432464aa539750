//! Methods that replace all that their receiver holds, as `calendar.setTime(at)` does.

use crate::catalog::{Fact, Role};
use crate::ir::{Kind, Node};
use crate::resolve::Program;

/// Whether the call is a store that works in place, or a `clear()` of the whole.
pub fn replaces_receiver<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    is_setter(program, call)
        && (program.role(call) == Some(Role::Store) || call.arguments().len() == 0)
}

fn is_setter<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    call.kind() == Kind::Method
        && program.knows(Fact::InPlace, call)
        && matches!(program.role(call), Some(Role::Store | Role::Forget))
}

/// The calls that replace what a variable holds.
pub fn setters<'a>(program: &Program<'a>, variable: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let occurrences = (variable.file.language.is_jvm()).then(|| variable.occurrences());
    let calls = (occurrences.into_iter().flatten()).filter_map(|it| it.later_links().next());
    calls.filter(|it| replaces_receiver(program, *it))
}

/// Whether a setter runs on every way from a write of a variable to a read of it.
pub fn is_replaced_between<'a>(program: &Program<'a>, write: Node<'a>, read: Node<'a>) -> bool {
    let is_between = |it: &Node<'a>| write < *it && *it < read && !write.is_within(*it);
    let calls = Vec::from_iter(setters(program, read).filter(is_between));
    calls.iter().any(|call| {
        let statement = call
            .self_and_ancestors()
            .find(|it| it.parent().is_some_and(|it| read.is_within(it)));
        statement.is_some_and(|it| it.is_statement() && always_runs(it, &calls))
    })
}

/// Whether the call is a setter that leaves its receiver's first value to be seen: it stands under a
/// condition, comes after a read, or sets only a part.
pub fn leaves_first_value<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    let Some(object) = call.receiver().filter(|_| is_setter(program, call)) else {
        return false;
    };
    // `calendar.setTimeZone(zone);` takes nothing out.
    let is_changed = |it: Node<'a>| {
        (it.later_links().next()).is_some_and(|it| {
            replaces_receiver(program, it)
                || it.parent().is_some_and(|it| it.kind() == Kind::Statements)
        })
    };
    let sees_first_value = |read: Node<'a>| {
        let writes = program.writes_before(read);
        (writes.iter()).any(|it| !is_replaced_between(program, *it, read))
    };
    let mut reads = (object.occurrences()).filter(|it| !it.is_target() && !is_changed(*it));
    !replaces_receiver(program, call) || reads.any(sees_first_value)
}

/// Whether the code after a statement is reached only through one of the calls. The failure of a
/// `try` is left aside.
fn always_runs<'a>(statement: Node<'a>, calls: &[Node<'a>]) -> bool {
    let runs = |it| always_runs(it, calls);
    match statement.kind() {
        Kind::Block | Kind::Statements => statement.children().any(runs),
        Kind::Branch => statement.children().len() == 3 && statement.children().skip(1).all(runs),
        Kind::Try => statement.child(0).is_some_and(runs),
        Kind::Return | Kind::Throw | Kind::Continue => true,
        _ => calls.contains(&statement),
    }
}
