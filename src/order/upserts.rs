//! `unguarded-upsert` outside SQL: key-value writes and merges of data frames.

use super::conditions::{field_name, words};
use super::periods::is_plain_date;
use super::versions::with_dropped_version;
use super::{Fault, Order};
use crate::catalog::{Level, Lint, Model, Role, Topic, Topics, Words, columns, snake_case};
use crate::ir::{Kind, Node, last_segment};
use crate::{dataflow, limits};

impl<'a> Order<'_, 'a> {
    pub fn write(&self, call: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        let is_keyed = model.role == Role::KeyedWrite;
        let is_key = |it: &Node| match (&model.keyword, &model.written) {
            (Some(keyword), _) => it.name() == keyword,
            (_, Some(written)) => it.name() != written,
            _ => is_keyed && call.arguments().next() == Some(*it),
        };
        let key = self.nearby_parts(call.arguments().filter(is_key));
        // A fixed key is no record's.
        let is_fixed =
            call.arguments().len() < 3 && is_keyed && self.text(call.arguments().next()?).is_some();
        if is_fixed || key.iter().filter_map(|it| field_name(*it)).any(is_unique) {
            return None;
        }
        let around: Vec<&str> = (key.iter().map(|it| it.name()))
            .chain([call.function()?.name.as_str()])
            .collect();

        let is_cache = |it: Node<'a>| self.program.topics(it.name()).has(Topic::Expiry);
        let is_aside = self.is_aside(&around, Topic::Expiry.into()) || call.chain().any(is_cache);
        if is_aside || self.is_guarded(call) {
            return None;
        }
        let written = self.nearby_parts(call.arguments().filter(|it| !is_key(it)));
        let carried = (written.iter()).find_map(|&it| Some((it, self.carried_time(it, call)?)));
        let Some((node, time)) = carried else {
            let (record, version) = self.dropped_version(&written, call).filter(|_| is_keyed)?;
            return Some(with_dropped_version(
                Fault::new(Lint::Upsert, call, model, ""),
                Some(record),
                version,
            ));
        };
        if self.dates_own_event(time, &written) {
            return None;
        }
        // An item's time is often part of its key, unless the names speak of a changing state.
        let is_state = !columns::is_event_time(time)
            || (call.chain().chain(written).map(Node::name).chain(around))
                // `current_date` says which day is meant, and nothing of a state.
                .any(|it| Words::CurrentState.occur_in(it) && !is_plain_date(it));
        (is_keyed || is_state)
            .then(|| self.capped_in_large_project(overwrite(call, model, node, time), time, [node]))
    }

    pub fn column_write(&self, call: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        let keyword = model.keyword.as_deref()?;
        let is_key = |it: &Node| last_segment(it.name()).starts_with(keyword);
        let keys = (call.chain().filter(is_key).flat_map(Node::arguments))
            .chain(call.arguments().filter(is_key));
        let keys = self.nearby_parts(keys);
        let column = |it: Node<'a>| match it.kind() {
            Kind::Path | Kind::Named => Some(last_segment(it.name())),
            _ => field_name(it),
        };
        // A time that the function takes from the clock most likely fills the column.
        let is_stamp = |it: Node<'a>| {
            let value = match it.kind() {
                Kind::Named => it.child(0),
                _ => it
                    .binder()
                    .filter(|_| it.kind() != Kind::Text)
                    .and_then(|it| it.child(1)),
            };
            let key = if it.kind() == Kind::Index {
                it.child(1).unwrap_or(it)
            } else {
                it
            };
            columns::orders_states(key.name()) && self.has_clock(&self.backward_slice(value))
        };
        let stamps = call.root().descendants().any(is_stamp);
        let around: Vec<&str> = (keys.iter().map(|it| it.name()))
            .chain([call.function()?.name.as_str()])
            .collect();
        if keys.is_empty()
            || keys.iter().filter_map(|it| column(*it)).any(is_unique)
            || stamps
            || self.is_aside(&around, Topic::Expiry.into())
            || call.root().descendants().any(is_written_guard)
            || self.is_guarded(call)
        {
            return None;
        }
        let written = self.nearby_parts(call.arguments().filter(|it| !is_key(it)));
        // A closure picks columns, and may name those that it leaves out.
        let listed = (written.iter()).filter(|it| {
            !(it.ancestors().take_while(|it| *it != call)).any(|it| it.kind() == Kind::Closure)
        });
        let mut named = listed.filter_map(|&it| Some((it, column(it)?)));
        // A row with a mark is the job's own progress.
        if (named.clone()).any(|it| Words::HighWaterMark.occur_in(it.1)) {
            return None;
        }
        let (node, time) = named.clone().find(|it| columns::orders_states(it.1))?;
        let given = || call.chain_end().chain().flat_map(Node::arguments);
        // A heartbeat renews nothing but a time, which its caller takes from the clock.
        let is_heartbeat =
            named.all(|it| it.1 == time) && self.has_clock(&self.backward_slice(given()));
        (!is_heartbeat && !self.dates_own_event(time, &written)).then(|| {
            self.capped_in_large_project(overwrite(call, model, node, time), time, given())
        })
    }

    /// `Order(order_time=..)` has the same time in each of its states.
    fn dates_own_event(&self, time: &'a str, written: &[Node<'a>]) -> bool {
        let joined = snake_case(time);
        let subject = joined.split_once('_').map(|it| it.0);
        let mut makers =
            (written.iter()).filter(|it| matches!(it.kind(), Kind::Call | Kind::Record));
        columns::is_event_time(time)
            && !self.program.topics(time).has(Topic::EventTime)
            && !Words::CurrentState.occur_in(time)
            && makers.any(|it| subject == Some(&*snake_case(last_segment(it.name()))))
    }

    /// A large program stores many times and versions that order no states, such as a format's
    /// `version` or the block in which a row was made. Any but a time of change is a note there,
    /// unless the values are seen to come from a stream's message.
    pub fn capped_in_large_project(
        &self,
        mut fault: Fault<'a>,
        time: &str,
        values: impl IntoIterator<Item = Node<'a>>,
    ) -> Fault<'a> {
        if !Words::Change.occur_in(time)
            && !self.facts.jobs.is_small()
            && !self
                .backward_slice(values)
                .iter()
                .any(|it| self.is_message(*it))
        {
            fault.ceiling = Some(Level::Note);
        }
        fault
    }

    pub fn merge(&self, call: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        let merge = self.first(&self.upstream(call).calls, Role::Union, model)?;
        // A table is no cache, even where it is refreshed or deduplicated.
        if self.is_aside(&[call.function()?.name.as_str()], Topics::default()) {
            return None;
        }
        // One helper often merges both raw records and summaries.
        let callers = self.program.callers(merge.root());
        let mut callers =
            (callers.iter().copied().map(Some)).chain(callers.is_empty().then_some(None));
        let (node, time) = callers.find_map(|caller| self.merged_time(merge, call, caller))?;
        Some(overwrite(call, model, node, time))
    }

    /// Whether the names speak of the job's own machinery, or of one of `more`.
    fn is_aside(&self, names: &[&'a str], more: Topics) -> bool {
        let aside = Topic::Telemetry | Topic::Pacing | Topic::Lifecycle | Topic::Auth;
        (names.iter()).any(|it| self.program.topics(it).has(aside | more))
    }

    /// The column with a time or version that `update` writes and that nothing compares.
    fn merged_time(
        &self,
        merge: Node<'a>,
        update: Node<'a>,
        caller: Option<Node<'a>>,
    ) -> Option<(Node<'a>, &'a str)> {
        let names_time = |nodes: &[Node]| {
            let spelled = nodes
                .iter()
                .filter(|it| matches!(it.kind(), Kind::Text | Kind::Field));
            spelled
                .flat_map(|it| words(it.name()))
                .any(|it| columns::mentions_time(it) || columns::is_version(it))
        };
        let source = dataflow::backward_slice(self.program, merge.arguments().take(1), caller);
        let compares_times = |it: &Node<'a>| {
            it.is_ordering()
                && it
                    .children()
                    .all(|it| names_time(&Vec::from_iter(it.descendants())))
        };
        // A summary is computed afresh from all its input.
        let is_safe = names_time(&dataflow::backward_slice(
            self.program,
            merge.arguments().skip(1),
            caller,
        )) || source
            .iter()
            .any(|it| self.plays(*it, Role::Aggregation) || compares_times(it));
        if is_safe {
            return None;
        }
        let written = match update.arguments().len() {
            0 => source.clone(),
            _ => dataflow::backward_slice(self.program, update.arguments(), caller),
        };
        let is_stamp = |name: &str| {
            let named = (source.iter().chain(&written)).filter(|it| it.name() == name);
            let mut values = named.filter_map(|it| match it.kind() {
                Kind::Named => it.child(0),
                _ => it.parent()?.child(it.position() + 1),
            });
            values.any(|it| self.has_clock(&self.backward_slice([it])))
        };
        let is_type = |it: &Node| it.parent().is_some_and(|it| it.name() == "cast");
        let texts = (written.iter()).filter(|it| it.kind() == Kind::Text && !is_type(it));
        let mut columns = texts.flat_map(|&it| column_names(it.name()).map(move |name| (it, name)));
        columns.find(|it| columns::is_version(it.1) && !is_stamp(it.1))
    }

    /// The parts of the values, with variables and helpers looked through but not what is read from.
    pub fn nearby_parts(&self, values: impl Iterator<Item = Node<'a>>) -> Vec<Node<'a>> {
        let reached = dataflow::reachable(values, limits::LINEAGE, |node| {
            let is_read = matches!(node.kind(), Kind::Field | Kind::Index)
                || node.kind() == Kind::Method && self.is_getter(node);
            let mut parts: Vec<Node> = node.children().skip(is_read.into()).collect();
            if node.variable().is_some() {
                parts.extend(dataflow::values(self.program, node));
                parts.extend(filled_in(node));
            } else if node.is_call() && !is_read {
                let results = dataflow::values(self.program, node).into_iter();
                parts.extend(results.filter(|it| it.kind() == Kind::Record));
            }
            parts
        });
        reached.states
    }

    fn is_getter(&self, call: Node<'a>) -> bool {
        let holder = call.receiver().map(|it| self.program.type_of(it));
        let mut fields =
            (holder.iter().flat_map(|it| it.project_types())).flat_map(|it| &it.item.fields);
        call.name().starts_with("get") || fields.any(|it| it.name == call.name())
    }

    /// The name of the time or version that the node reads from a record, or that its type has.
    fn carried_time(&self, node: Node<'a>, write: Node<'a>) -> Option<&'a str> {
        let is_looked_up = node.kind() == Kind::Text
            && (node.parent())
                .is_some_and(|it| it.kind() == Kind::Index || it.name().starts_with("get"));
        let is_read = match node.kind() {
            Kind::Field => self.program.meaning(node).is_empty(),
            // On a result, `getTime` converts a date rather than reading a record.
            Kind::Method => self.is_getter(node) && node.receiver()?.arguments().len() == 0,
            // By itself, `version` is more often that of a schema or a model.
            Kind::Local(_) => {
                node.binder().is_some_and(|it| it.kind() == Kind::Parameter)
                    && (columns::mentions_time(node.name()) || node.root() == write.root())
            }
            _ => is_looked_up,
        };
        let is_setting = |it: Node<'a>| self.program.topics(it.name()).has(Topic::Setting);
        if node.chain().any(is_setting) {
            return None;
        }
        if is_read && field_name(node).is_some_and(columns::orders_states) {
            return (!self.has_clock(&self.backward_slice([node]))).then_some(node.name());
        }
        node.variable()?;
        let inferred = self.program.type_of(node);
        let declared = inferred
            .project_types()
            .take(1)
            .flat_map(|it| &it.item.fields);
        // A record of no known type shows its fields where they are read.
        let read = node.occurrences().filter_map(|it| {
            let lookup = it.parent().filter(|it| it.kind() == Kind::Index)?;
            field_name(lookup.child(1).filter(|it| it.kind() == Kind::Text)?)
        });
        let mut fields = declared.map(|it| it.name.as_str()).chain(read);
        let time = fields.find(|it| columns::is_version(it))?;
        let is_record = node.name() != "self" && !self.has_clock(&self.backward_slice([node]));
        is_record.then_some(time)
    }

    /// Whether times or versions are compared in the function, a helper of it, or a caller.
    pub fn is_guarded(&self, call: Node<'a>) -> bool {
        let (program, root) = (self.program, call.root());
        let mut roots = vec![root];
        roots.extend(program.callers(root).iter().map(|it| it.root()));
        let tests = (roots.iter().flat_map(|it| it.descendants()))
            .filter(|it| it.kind() == Kind::Branch)
            .filter_map(|it| it.child(0));
        let helpers: Vec<Node> = (tests.flat_map(Node::descendants).filter(|it| it.is_call()))
            .flat_map(|it| program.callees(it))
            .map(|it| it.root)
            .collect();
        let compares = |&it: &Node<'a>| {
            it.is_ordering()
                || it.is_call()
                    && (self.plays(it, Role::Comparison) || program.role(it) == Some(Role::Compare))
        };
        let is_time = |it: &Node| {
            let name = last_segment(it.name());
            columns::mentions_time(name)
                || Words::VersionColumn.occur_in(name)
                || columns::is_version(name)
        };
        (roots.into_iter().chain(helpers).flat_map(Node::descendants))
            // Like `==`, `eq` orders nothing, and in a query builder it assigns.
            .filter(|it| compares(it) && it.name() != "eq")
            .any(|it| self.nearby_parts(it.children()).iter().any(is_time))
    }
}

/// A key that holds a time or an event's id is written once.
pub fn is_unique(name: &str) -> bool {
    columns::fixes_record(name) || Words::UniqueKey.occur_in(name)
}

/// A guard in SQL, which a program appends to the statement that a builder makes.
fn is_written_guard(node: Node<'_>) -> bool {
    node.kind() == Kind::Text
        && node.name().contains(['<', '>'])
        && words(node.name()).any(|it| it.eq_ignore_ascii_case("excluded"))
}

/// The columns in `a`, `s.a` or `a STRING, b TIMESTAMP`.
fn column_names(text: &str) -> impl Iterator<Item = &str> {
    let firsts = text
        .split(',')
        .filter_map(|it| it.split_whitespace().next());
    firsts
        .map(last_segment)
        .filter(|it| words(it).next() == Some(it))
}

/// What is put into a variable's map or builder by other statements.
fn filled_in(variable: Node<'_>) -> Vec<Node<'_>> {
    let fillings = variable
        .occurrences()
        .filter(|it| *it < variable)
        .filter_map(|it| {
            let holder = it.parent().filter(|holder| holder.child(0) == Some(it))?;
            match holder.kind() {
                Kind::Index | Kind::Field => holder.binder()?.child(1),
                _ => holder
                    .arguments()
                    .next_back()
                    .filter(|_| holder.is_statement()),
            }
        });
    fillings.collect()
}

fn overwrite<'a>(call: Node<'a>, model: &'a Model, carrier: Node<'a>, time: &str) -> Fault<'a> {
    let message = format!("the record that arrives last wins, even if its `{time}` is older");
    Fault::new(Lint::Upsert, call, model, &message)
        .with(carrier, "the record carries a time or version")
}
