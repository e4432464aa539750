//! Command lines in the strings of any other language, such as Airflow's `bash_command`.

use rustc_hash::FxHashSet;

use super::classes::has_schedule;
use super::{Home, Lowerer, reads_clock};
use crate::ir::{Builder, File, Kind, Language, Node};
use crate::lower::sql::{Joined, whole_string};
use crate::lower::templates::{self, Mask};
use crate::lower::trees;

const TASK_COMMAND: &str = "bash_command";

/// Whether a string is sure to be a command line, so that its SQL and Jinja are read as part of that.
pub fn is_task_command(string: Node) -> bool {
    string
        .parent()
        .is_some_and(|it| it.is_keyword(TASK_COMMAND))
}

pub fn add_strings(file: File, host: &str) -> File {
    if !(file.names().iter()).any(|it| reads_clock(it) || &**it == TASK_COMMAND) {
        return file;
    }
    let is_scheduled =
        file.language == Language::Config || file.imports().any(|it| it.path.contains("airflow"));
    let is_entry = file.language == Language::Config && has_schedule(&file.keys);
    let is_line = |it: &Node| {
        it.kind() == Kind::Text && (reads_clock(it.name()) || is_task_command(whole_string(*it)))
    };
    let mut seen = FxHashSet::default();
    let strings = (file.nodes().filter(is_line).map(whole_string))
        .filter(|it| it.function().is_some() && !it.is_statement() && seen.insert(it.id));
    let strings =
        Vec::from_iter(strings.map(|it| (it.id, is_task_command(it), Joined::of(it, host))));
    let mut builder = Builder::reopen(file);
    for (whole, is_task, mut joined) in strings {
        if joined.places.is_empty() {
            continue;
        }
        for &(at, _) in &joined.holes {
            (joined.text).replace_range(at as usize..at as usize + 2, "$0");
        }
        let code = templates::masked(&joined.text, Mask::Variable);
        let Some(tree) = trees::parse(&tree_sitter_bash::LANGUAGE.into(), &code) else {
            continue;
        };
        let (root, home) = (tree.root_node(), Home::String(&joined.places));
        let mut lowerer = Lowerer::new(&mut builder, &code, root, home);
        lowerer.is_scheduled = is_scheduled || is_task;
        lowerer.is_entry = is_entry && !is_task;
        lowerer.templated = is_task.then_some(&joined.text);
        let statements = lowerer.statements(root);
        if let Some(body) = lowerer.over(Kind::Statements, root, &statements) {
            builder.attach(body, whole);
        }
    }
    builder.finish()
}
