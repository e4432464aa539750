//! What the names in and around an expression suggest. A name is evidence about what is out of
//! sight, so nothing here decides anything.

use crate::catalog::{Fact, Role, Topic, Topics};
use crate::ir::{Kind, Language, Node, last_segment};
use crate::limits;
use crate::resolve::{Program, writes_before};

/// The function that holds the node, its type and its file.
pub fn around<'a>(program: &Program<'a>, node: Node<'a>) -> Topics {
    of_function(program, node) | of_file(program, node)
}

/// The function that holds the node, its type, and the interface that it implements.
pub fn of_function<'a>(program: &Program<'a>, node: Node<'a>) -> Topics {
    let Some(function) = node.function() else {
        return Topics::default();
    };
    let owner = function.owner.as_deref().map(|it| of_type(program, it));
    of_verb(program, &function.name) | owner.unwrap_or_default() | of_bases(program, node)
}

/// The types that the function's own extends. A class that mixes in a logger is no telemetry, so
/// only a base's role counts.
pub fn of_bases<'a>(program: &Program<'a>, node: Node<'a>) -> Topics {
    let declared = program.owner_of(node.root());
    let bases = declared.iter().flat_map(|it| &it.item.supertypes);
    let roles = Topic::LogOutput | Topic::EventTime | Topic::Source | Topic::Measurement;
    (bases.chain(node.function().and_then(|it| it.implements.as_ref())))
        .map(|it| program.topics(it).only(roles))
        .collect()
}

/// The name of the node's file, or of its folder when the file is the folder's main one.
fn of_file<'a>(program: &Program<'a>, node: Node<'a>) -> Topics {
    // A top module is named after the whole package, which says nothing about this file.
    let name = match node.file.scopes[0].module.rsplit_once('.') {
        Some((_, name)) if !node.file.language.is_jvm() => Some(name),
        _ => (node.file.path.rsplit('/').next()).and_then(|it| it.split('.').next()),
    };
    program.topics(name.unwrap_or_default())
}

/// The folders and the file that hold the node.
pub fn of_path<'a>(program: &Program<'a>, node: Node<'a>) -> Topics {
    let parts = node.file.path.split(['/', '.']);
    parts.map(|it| program.topics(it)).collect()
}

/// Whether a folder around the node is named for code that is kept but no longer run.
pub fn is_retired<'a>(program: &Program<'a>, node: Node<'a>) -> bool {
    let mut folders = node.file.path.rsplit('/').skip(1);
    // In a language with packages, `archive` is as likely to be one that archives data.
    let is_script = node.file.language.is_query() || node.file.language == Language::Python;
    folders.any(|it| {
        program.topics(it).has(Topic::Retired)
            || is_script && program.topics(it).has(Topic::Archive)
    })
}

/// Whether the names are those of something that the job keeps for itself, and so of no record.
pub fn is_state(topics: Topics) -> bool {
    topics.has(Topic::Holder | Topic::Expiry | Topic::Rate | Topic::Buffer | Topic::Window)
}

/// A type's name is a noun, so what its words would mean as verbs is left out.
pub fn of_type(program: &Program, path: &str) -> Topics {
    let verbs = Topic::Emit | Topic::Store | Topic::Drain | Topic::Receive | Topic::Query;
    let named = (path.rsplit('.').take(2)).filter(|it| it.starts_with(char::is_uppercase));
    let topics: Topics = named.map(|it| program.topics(it)).collect();
    topics.without(verbs)
}

/// A function's name, read as a verb: `log_totals` is telemetry, although a `log_line` is data.
pub fn of_verb<'a>(program: &Program<'a>, name: &'a str) -> Topics {
    match program.topics(name) {
        topics if topics.has(Topic::Logging) => topics | Topic::Telemetry,
        // In `get_flush_offset` the flush is a noun.
        topics if topics.has(Topic::Question) => topics.without(Topic::Emit),
        topics => topics,
    }
}

/// The callee's name, and the type or module that it is called through.
pub fn of_callee<'a>(program: &Program<'a>, call: Node<'a>) -> Topics {
    let callee = call.child(0).filter(|_| call.kind() == Kind::Invoke);
    let path = callee.unwrap_or(call).name();
    let (holder, name) = path.rsplit_once('.').unwrap_or(("", path));
    let nouns =
        Topic::Telemetry | Topic::Measurement | Topic::Auth | Topic::Scratch | Topic::Notice;
    let of_module = program.topics(last_segment(holder)).only(nouns);
    of_verb(program, name) | of_type(program, holder) | of_module
}

/// The names in a small expression, such as `self.config.max_age * 2`.
pub fn of_expression<'a>(program: &Program<'a>, node: Node<'a>) -> Topics {
    let is_telling = |it: &Node<'a>| match it.kind() {
        Kind::Text => !it.name().contains(' '),
        _ => !only_opens(program, *it),
    };
    let parts = node.descendants().take(limits::SMALL_EXPRESSION);
    (parts.take_while(|it| it.kind() != Kind::Closure))
        .filter(is_telling)
        .map(|it| match it.kind() {
            Kind::Path | Kind::Record => {
                program.topics(last_segment(it.name())) | of_type(program, it.name())
            }
            Kind::Call => of_callee(program, it),
            _ => program.topics(it.name()),
        })
        .collect()
}

/// Whether a request is posted to an address that is named for telling people, such as Slack's.
pub fn is_posted_to_people<'a>(program: &Program<'a>, call: Node<'a>) -> bool {
    let posts = call
        .chain()
        .filter(|it| last_segment(it.name()).starts_with("post"));
    let mut addresses = posts.filter_map(|it| it.arguments().next());
    addresses.any(|it| of_expression(program, it).has(Topic::Notice))
}

/// The names in a length of time, and in the settings that its variables are made from.
pub fn of_span<'a>(program: &Program<'a>, span: Node<'a>) -> Topics {
    let parts = span.descendants().take(limits::SMALL_EXPRESSION);
    let binders = parts.flat_map(writes_before).filter_map(Node::binder);
    let values = binders
        .filter(|it| it.kind() == Kind::Assign)
        .filter_map(|it| it.child(1));
    let made_from: Topics = values.map(|it| of_expression(program, it)).collect();
    let purposes = Topic::Flush | Topic::Window | Topic::Telemetry | Topic::Pacing;
    of_expression(program, span) | made_from.only(purposes)
}

/// The names along a chain of receivers.
pub fn of_chain<'a>(program: &Program<'a>, node: Node<'a>) -> Topics {
    let links = node.chain().filter(|it| !only_opens(program, *it));
    links
        .map(|it| program.topics(last_segment(it.name())))
        .collect()
}

/// Those, and the type of the nearest variable or field in the chain.
pub fn of_object<'a>(program: &Program<'a>, node: Node<'a>) -> Topics {
    let place = (node.chain()).find(|it| !matches!(it.kind(), Kind::Method | Kind::Index));
    let of_place = place.map(|it| of_its_type(program, it));
    of_chain(program, node) | of_place.unwrap_or_default()
}

pub fn of_its_type<'a>(program: &Program<'a>, node: Node<'a>) -> Topics {
    let inferred = program.type_of(node);
    let own = inferred.project_types().map(|it| it.item.name.as_str());
    let foreign = inferred.external_types().filter(|_| inferred.is_exact);
    own.chain(foreign).map(|it| of_type(program, it)).collect()
}

/// `day` in `current_date().alias("day")`: the argument by which a conversion names its result.
pub fn alias<'a>(program: &Program<'a>, call: Node<'a>) -> Option<&'a str> {
    let model = program.model(call).filter(|it| it.role == Role::Convert)?;
    let name = call.arguments().nth(model.argument?)?;
    (name.kind() == Kind::Text).then(|| name.name())
}

/// A mutex's `lock` only gets at its content, and says nothing about that.
fn only_opens<'a>(program: &Program<'a>, node: Node<'a>) -> bool {
    node.kind() == Kind::Method
        && program.topics(node.name()).has(Topic::Lifecycle)
        && program.knows(Fact::KeepType, node)
}

/// Sibling keys classify a row: `{"status": "ok", "rows": n, "at": now}` describes a run, and
/// `{"type": "ping", "at": now}` is a protocol's own message.
pub fn of_keys<'k>(program: &Program, keys: impl Iterator<Item = &'k str>) -> Topics {
    let keys = Vec::from_iter(keys.map(|it| program.topics(it)));
    let of_run = keys.iter().filter(|it| it.has(Topic::RunField)).count();
    let others = keys
        .iter()
        .filter(|it| !it.has(Topic::RunField | Topic::Time))
        .count();
    let is_signal = keys.iter().any(|it| it.has(Topic::Signal));
    match is_signal || of_run > others || of_run > 1 && of_run == others {
        true => Topic::RunRow.into(),
        false => Topics::default(),
    }
}
