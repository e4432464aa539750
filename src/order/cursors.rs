//! `event-time-cursor` outside SQL: records are selected by a mark that an earlier run left.

use super::conditions::field_name;
use super::lineage::Origin;
use super::windows::column_bounded_by;
use super::{Fault, Length, Order};
use crate::catalog::{Level, Lint, Model, Role, Words, columns};
use crate::facts::selections;
use crate::facts::tables::StatementRef;
use crate::ir::statement::{KeyKind, Output, Query, Term, Value};
use crate::ir::{File, Kind, Node, last_segment};

pub const MARK: &str = "the point to resume from is read here";

impl<'a> Order<'_, 'a> {
    pub fn cursors(&self, file: &'a File) -> Vec<Fault<'a>> {
        let mut models = self.named[file.id.index()].iter();
        if !models.any(|it| matches!(it.1.role, Role::Greatest | Role::Load)) {
            return Vec::new();
        }
        let methods = self.candidates(file, |it| it.role == Role::Comparison);
        let tests = (file.nodes().filter(|it| it.is_ordering()))
            .chain(methods.into_iter().map(|it| it.0))
            .filter_map(|it| {
                let (left, right) = (it.child(0)?, it.child(1)?);
                (self.cursor(it, left, right)).or_else(|| self.cursor(it, right, left))
            });
        let bounds = file.nodes().filter(|it| self.is_named_bound(*it));
        let keywords = bounds.filter_map(|it| self.keyword_cursor(it));
        tests.chain(keywords).collect()
    }

    fn cursor(&self, test: Node<'a>, column: Node<'a>, mark: Node<'a>) -> Option<Fault<'a>> {
        let key = column.last_child().filter(|it| it.kind() == Kind::Text);
        let time = field_name(key.unwrap_or(column)).filter(|_| column.variable().is_none())?;
        let selection = self.selection(test)?;
        let (fault, load) = self.resumed_from(test, time, mark)?;
        // The newest rows of the input itself are a period of interest, not where a load resumes.
        let input = self.backward_slice(
            selection
                .child(0)
                .filter(|_| selection.kind() != Kind::Branch),
        );
        let table = |it: Node<'a>| {
            it.child(0)
                .filter(|it| it.kind() == Kind::Path)
                .map(Node::name)
        };
        let is_own_newest = table(column).is_some()
            && (load.chain_end().descendants())
                .any(|it| it.name() == time && table(it) == table(column));
        (!input.contains(&load) && !is_own_newest && !self.keeps_earlier(test, column))
            .then_some(fault)
    }

    /// `filter(placed_at__gt=mark)` and its like.
    fn keyword_cursor(&self, keyword: Node<'a>) -> Option<Fault<'a>> {
        let time = column_bounded_by(keyword)?;
        let query = keyword.ancestors().find(|it| it.is_call())?;
        let (fault, load) = self.resumed_from(keyword, time, keyword.child(0)?)?;
        let store = |call: Node<'a>| call.chain().filter(|it| !it.is_call()).map(Node::name);
        let is_own_newest = self.plays(load, Role::Greatest) && store(load).eq(store(query));
        (!is_own_newest && !Words::DroppingCalls.occur_in(query.name())).then_some(fault)
    }

    /// The fault of keeping the rows whose `time` is past `mark`, with the call that loads the mark.
    fn resumed_from(
        &self,
        test: Node<'a>,
        time: &str,
        mark: Node<'a>,
    ) -> Option<(Fault<'a>, Node<'a>)> {
        let holder = mark
            .descendants()
            .take(4)
            .find(|it| it.variable().is_some())?;
        let origin = Origin::named(time).filter(|_| !Words::HighWaterMark.occur_in(time))?;
        let parts = self.backward_slice([holder]);
        let load = parts
            .iter()
            .copied()
            .find(|&it| self.plays(it, Role::Load))?;
        let mut keys = parts
            .iter()
            .filter(|it| it.kind() == Kind::Text)
            .filter_map(|it| field_name(*it));
        let is_greatest = |it: &Node<'a>| match it.kind() {
            Kind::Text => self.query_for_greatest(*it, time).is_some(),
            _ => self.plays(*it, Role::Greatest) && it.descendants().any(|it| it.name() == time),
        };
        let own_key = mark.child(1).filter(|it| it.kind() == Kind::Text);
        let is_marked = is_mark(holder.name())
            || own_key.is_some_and(|it| is_mark(it.name()) && it.name() != time)
            || keys.any(|it| Words::HighWaterMark.occur_in(it));
        let source = (parts.iter().copied().find(is_greatest)).or(is_marked.then_some(load))?;
        let look_back = self.look_back(&self.backward_slice([mark]));
        Some((
            cursor_fault(test, time, origin, look_back)?.with(source, MARK),
            load,
        ))
    }

    /// The rows up to the newest time are a view of the past, and no load resumes with them.
    fn keeps_earlier(&self, test: Node<'a>, column: Node<'a>) -> bool {
        let decided = selections::decided_by(self.program, test).zip(self.sides(test));
        decided.is_some_and(|((_, is_kept), (lesser, _))| is_kept == (lesser == column))
    }

    /// The length that is taken from a mark, among all that the mark is made from.
    pub fn look_back(&self, parts: &[Node<'a>]) -> Option<Length<'a>> {
        let in_code = parts.iter().filter(|it| self.is_difference(**it));
        // `now - 30 days` is where the very first run starts.
        let mut of_mark = in_code.filter(|it| !self.has_clock(&Vec::from_iter(it.descendants())));
        let in_query = || {
            let texts = parts.iter().filter(|it| it.kind() == Kind::Text);
            let values = texts
                .flat_map(|it| self.tables.statements_in(*it))
                .flat_map(StatementRef::values);
            let mut terms = values
                .filter(|it| it.has_greatest())
                .flat_map(|it| &it.terms);
            terms
                .find(|it| it.is_look_back())
                .map(|it| Length::Sql(&it.name))
        };
        (of_mark.find_map(|it| it.last_child()).map(Length::Code)).or_else(in_query)
    }

    /// The statement in a string that selects the greatest `time`.
    pub fn query_for_greatest(&self, text: Node<'a>, time: &str) -> Option<StatementRef<'a>> {
        let is_it = |it: &Term| it.is_greatest && it.name.eq_ignore_ascii_case(time);
        let mut statements = self.tables.statements_in(text).into_iter();
        let is_first = |query: &Query| {
            ranked_output(query).is_some_and(|it| it.name.eq_ignore_ascii_case(time))
        };
        statements.find(|it| {
            it.values().flat_map(Value::columns).any(is_it) || it.queries().any(|it| is_first(it.1))
        })
    }

    /// A library keeps the mark itself.
    pub fn resumption(&self, call: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        let time = last_segment(self.text(call.arguments().next()?)?);
        let overlap = (call.arguments()).find(|it| {
            model
                .keyword
                .as_deref()
                .is_some_and(|key| it.is_keyword(key))
        });
        let fault = cursor_fault(call, time, Origin::Event, overlap.map(Length::Code));
        let help = model.help.as_deref();
        (fault.filter(|_| columns::is_event_time(time))).map(|it| Fault { help, ..it })
    }

    /// The filter, mask or skipping branch that the test decides.
    fn selection(&self, test: Node<'a>) -> Option<Node<'a>> {
        let is_part = |it: &Node| {
            matches!(
                it.kind(),
                Kind::Operator(_) | Kind::Closure | Kind::Block | Kind::Return
            )
        };
        let holder = test.ancestors().find(|it| !is_part(it))?;
        let selects = match holder.kind() {
            Kind::Index => true,
            Kind::Branch => (holder.child(1)?.descendants().take(3))
                .any(|it| matches!(it.kind(), Kind::Continue | Kind::Yield)),
            _ => self.program.role(holder) == Some(Role::Select) || holder.name() == "where",
        };
        selects.then_some(holder)
    }
}

/// What a cursor on `time` loses. One on a load time that looks back is the repair.
pub fn cursor_fault<'a>(
    node: Node<'a>,
    time: &str,
    origin: Origin,
    look_back: Option<Length<'a>>,
) -> Option<Fault<'a>> {
    let message = match (origin, look_back) {
        (Origin::Load, Some(_)) | (Origin::Build, _) => return None,
        (_, Some(_)) => format!(
            "the load looks back {{length}} from the newest `{time}` that it has seen, so rows that arrive later than that are never loaded"
        ),
        (Origin::Event, None) => format!(
            "the load resumes after the newest `{time}` that it has seen, so rows that arrive late are never loaded"
        ),
        (Origin::Change | Origin::Load, None) => format!(
            "the load resumes from `{time}` with no overlap, so a row that is committed after a newer one is never loaded"
        ),
    };
    Some(Fault {
        length: look_back,
        ceiling: look_back.map(|_| Level::Note),
        ..Fault::plain(Lint::Cursor, node, message)
    })
}

/// The one column of `select at from orders order by at desc`, whose first row is the greatest.
pub fn ranked_output(query: &Query) -> Option<&Output> {
    let [only] = &query.outputs[..] else {
        return None;
    };
    let rank = query.keys.iter().find(|it| it.kind == KeyKind::Rank)?;
    let is_same = rank
        .value
        .columns()
        .map(|it| &it.name)
        .eq(only.value.columns().map(|it| &it.name));
    (query.width == 1 && only.value.is_copy && is_same).then_some(only)
}

pub fn is_mark(name: &str) -> bool {
    Words::HighWaterMark.occur_in(name) || Words::ResumePoint.occur_in(name)
}
