//! A model's conditions that look through variables, and the names that a value spells.

use super::Order;
use crate::catalog::{Fact, Model};
use crate::dataflow;
use crate::ir::{File, FunctionRole, Kind, Node, last_segment};

impl<'a> Order<'_, 'a> {
    pub fn meets_conditions(&self, model: &Model, call: Node<'a>) -> bool {
        let when = &model.when;
        let is_made_from = |values: &mut dyn Iterator<Item = Node<'a>>, names: &[String]| {
            let is_listed = |name: &str| {
                name.split('.')
                    .any(|it| names.iter().any(|name| name == it))
            };
            !names.is_empty() && (self.backward_slice(values).iter()).any(|it| is_listed(it.name()))
        };
        let subject = match &model.keyword {
            Some(keyword) => (call.arguments()).find(|it| it.is_keyword(keyword)),
            None => call.arguments().next_back(),
        };
        let is_null = |at| (call.arguments().nth(at)).is_some_and(|it| it.kind() == Kind::Nothing);
        let is_bare_call = |it: Node, names: &[String]| {
            it.arguments().len() == 0 && names.iter().any(|name| name == it.name())
        };
        let follows_bare_call = || {
            let subjects = call.children().take(2);
            let mut values = subjects.flat_map(|it| dataflow::values(self.program, it));
            values.any(|it| it.is_call() && is_bare_call(it, &when.not_after))
        };
        let is_prepared = || {
            let values = call.arguments().flat_map(|it| self.backward_slice([it]));
            let mut calls = values
                .filter(|it| it.is_call())
                .flat_map(|it| dataflow::methods_called_on(self.program, it));
            calls.any(|it| when.not_then_given.iter().any(|name| name == it.name()))
        };
        let is_own_without = |value: Node<'a>| {
            let inferred = self.program.type_of(value);
            let mut types = inferred.project_types().take(1);
            types.any(|it| !uses_any(it.file, &when.own_lacks))
        };
        when.file.iter().all(|names| uses_any(call.file, names))
            && (when.after.is_empty()
                || (call.receiver()).is_some_and(|it| is_bare_call(it, &when.after)))
            && (when.not_after.is_empty() || !follows_bare_call())
            && (when.before.is_empty() || runs_before(call, &when.before))
            && (when.not_then_given.is_empty() || !is_prepared())
            && (when.own_lacks.is_empty() || call.arguments().next().is_some_and(is_own_without))
            && when.null_at.is_none_or(is_null)
            && (when.on.is_empty() || call.child(0).is_some_and(|it| self.is_like(it, &when.on)))
            && (when.given.is_empty() || is_made_from(&mut call.arguments(), &when.given))
            && !is_made_from(&mut call.arguments(), &when.not_given)
            && !is_made_from(&mut std::iter::once(call.chain_end()), &when.not_beside)
            && (when.zero).is_none_or(|zero| subject.is_some_and(|it| self.is_zero(it)) == zero)
            && (when.pattern_lacks.is_empty()
                || (subject.and_then(|it| self.text(it)))
                    .is_some_and(|it| lacks_all(it, &when.pattern_lacks)))
    }

    /// The string that a value always is.
    pub fn text(&self, value: Node<'a>) -> Option<&'a str> {
        match dataflow::values(self.program, value)[..] {
            [only] if only.kind() == Kind::Text => Some(only.name()),
            _ => None,
        }
    }

    /// Whether the machine's clock is read for any of the nodes.
    pub fn has_clock(&self, nodes: &[Node<'a>]) -> bool {
        (nodes.iter()).any(|&it| self.program.role(it).is_some_and(|it| it.is_source()))
    }

    fn is_zero(&self, span: Node<'a>) -> bool {
        let is_zero = |it: &Node<'a>| {
            let number = it.children().next_back().filter(|_| it.is_call());
            let number = number.map(|it| it.child(0).unwrap_or(it)).unwrap_or(*it);
            self.program.knows(Fact::ZeroSpans, *it)
                || it.arguments().len() <= 1
                    && number.kind() == Kind::Number
                    && number.name().trim_end_matches(['L', 'l']).parse() == Ok(0.0)
        };
        let values = dataflow::values(self.program, span);
        !values.is_empty() && values.iter().all(is_zero)
    }

    fn is_like(&self, receiver: Node<'a>, words: &[String]) -> bool {
        let fits = |name: &str| {
            words
                .iter()
                .any(|it| name.to_ascii_lowercase().contains(it))
        };
        let makers = self.upstream(receiver).calls;
        (receiver
            .chain()
            .chain(makers.into_iter().flat_map(Node::chain)))
        .any(|it| fits(it.name()) || self.program.type_of(it).external_types().any(fits))
    }
}

/// The words of a string that could name columns: `s`, `id` and `t` in `s.id = t.id`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.filter(|it| !it.is_empty())
}

/// The column or field that a node names, if it is a string, a field, a getter or a variable.
pub fn field_name(node: Node<'_>) -> Option<&str> {
    let name = last_segment(node.name());
    match node.kind() {
        Kind::Text => (words(name).next() == Some(name)).then_some(name),
        Kind::Field | Kind::Local(_) => Some(name),
        Kind::Method if node.arguments().len() == 0 => {
            Some(name.strip_prefix("get").unwrap_or(name))
        }
        _ => None,
    }
}

/// Whether the file calls one of `names`, and only after `call`. A static field is given its value
/// before any method of its class runs.
fn runs_before(call: Node, names: &[String]) -> bool {
    let is_static = |it: Node| (it.function()).is_some_and(|it| it.role == FunctionRole::TopLevel);
    let is_named = |it: &Node| it.is_call() && names.iter().any(|name| it.name().ends_with(name));
    let mut others = call.file.nodes().filter(is_named).peekable();
    others.peek().is_some()
        && others.all(|other| {
            let is_beside = other.root() == call.root() || is_static(other) && is_static(call);
            let is_deferred = call.ancestors().any(|it| it.kind() == Kind::Closure);
            !is_deferred
                && match is_beside {
                    true => call.span().start < other.span().start,
                    false => is_static(call),
                }
        })
}

fn uses_any(file: &File, wanted: &[String]) -> bool {
    let names = (file.names().iter().map(|it| &**it))
        .chain(file.imports().map(|it| it.path.as_str()))
        .chain(file.variables.iter().map(|it| &*it.name));
    // A template names them too: `{{ data_interval_end }}`.
    let parts = |name| {
        words(name).take(if str::contains(name, ' ') && !str::contains(name, "{{") {
            0
        } else {
            usize::MAX
        })
    };
    (names.flat_map(parts)).any(|name| wanted.iter().any(|it| it == name))
}

fn lacks_all(pattern: &str, marks: &[String]) -> bool {
    let mut unquoted = pattern.split('\'').step_by(2);
    !unquoted.any(|part| marks.iter().any(|it| part.contains(it)))
}
