//! `open-ended-window` outside SQL: records are kept from a start on, and nothing ends the period.

use super::conditions::field_name;
use super::periods::{is_anchor, is_named_as_time, may_be_own_time, name_of, open_window};
use super::{Fault, Order};
use crate::catalog::{Topic, Words};
use crate::facts::input::{self, Input};
use crate::facts::selections;
use crate::ir::{File, Kind, Node, Operator};
use crate::limits;
use crate::resolve::writes_before;

const ANCHOR: &str = "the start is counted from here";

/// A test that keeps the records whose time is past a bound.
struct Start<'a> {
    time: Node<'a>,
    bound: Node<'a>,
    /// Whether it limits an age, as in `as_of - row.time < WEEK`.
    is_age: bool,
    /// The filter, mask or branch that it decides.
    selection: Node<'a>,
}

impl<'a> Order<'_, 'a> {
    pub fn open_windows(&self, file: &'a File) -> Vec<Fault<'a>> {
        if file.language.is_query() {
            return Vec::new();
        }
        let tests = (file.nodes()).filter(|it| it.is_ordering() || self.is_named_bound(*it));
        let in_code = tests.filter(|it| {
            it.function().is_some() && !it.ancestors().any(|it| it.kind() == Kind::Text)
        });
        in_code
            .filter_map(|it| self.open_window(it).or_else(|| self.open_keyword(it)))
            .collect()
    }

    /// A method or keyword that compares with a bound.
    pub fn is_named_bound(&self, node: Node<'a>) -> bool {
        let is_pair = node.is_call() && node.children().len() == 2;
        (is_pair || node.kind() == Kind::Named)
            && (self.bound_names).get(node.name(), || is_bound_name(node.name()))
    }

    fn open_window(&self, test: Node<'a>) -> Option<Fault<'a>> {
        let start = self.start(test)?;
        let time = time_in(start.time).filter(|it| may_be_own_time(it))?;
        let anchor = self
            .anchor(start.bound, start.is_age)
            .filter(|it| it.starts_period())?;
        let rows = (start.selection.child(0)).filter(|_| start.selection.kind() != Kind::Branch);
        // Input that was chosen by the run's date, such as one partition, ends with it.
        let is_chosen = || {
            let parts = self.field_slice(rows.into_iter().chain([start.time]));
            parts
                .into_iter()
                .any(|it| is_anchor(name_of(it)) || it.is_same_place(anchor.node))
        };
        let is_data = input::of_all(self.facts, rows.into_iter().chain([start.time])) != Input::No;
        let is_open = is_data && !self.has_end(test, start.selection, time) && !is_chosen();
        is_open.then(|| open_window(test, time, name_of(anchor.node)).with(anchor.node, ANCHOR))
    }

    fn open_keyword(&self, keyword: Node<'a>) -> Option<Fault<'a>> {
        let time = column_bounded_by(keyword)?;
        let anchor = self
            .anchor(keyword.child(0)?, false)
            .filter(|it| it.starts_period())?;
        let is_dropped = keyword
            .parent()
            .is_some_and(|it| Words::DroppingCalls.occur_in(it.name()));
        // The `range` that holds the start is no second test.
        let ends = |it: Node<'a>| {
            Words::UpperBound.occur_in(name_or_key(it))
                || Words::RangeTests.occur_in(name_or_key(it)) && !keyword.is_within(it)
        };
        let is_open =
            may_be_own_time(time) && !is_dropped && !keyword.root().descendants().any(ends);
        is_open.then(|| open_window(keyword, time, name_of(anchor.node)).with(anchor.node, ANCHOR))
    }

    fn start(&self, test: Node<'a>) -> Option<Start<'a>> {
        let (left, right) = self.sides(test)?;
        let age = |side: Node<'a>| side.chain().find(|it| self.is_difference(*it));
        time_in(left).or(time_in(right))?;
        let (selection, is_kept) = selections::decided_by(self.program, test)?;
        let (low, high) = if is_kept {
            (left, right)
        } else {
            (right, left)
        };
        let subtracted =
            age(low).and_then(|it| Some((self.operands(it).next()?, it.last_child()?)));
        let (time, bound, is_age) = match (time_in(high), subtracted) {
            (Some(_), _) if age(high).is_none() => (high, low, false),
            (_, Some((bound, time))) if !self.is_lifetime(high) => (time, bound, true),
            _ => return None,
        };
        Some(Start {
            time,
            bound,
            is_age,
            selection,
        })
    }

    fn is_lifetime(&self, length: Node<'a>) -> bool {
        (length.descendants()).any(|it| self.program.topics(name_of(it)).has(Topic::Expiry))
    }

    /// The lesser and the greater side, where the test holds.
    pub fn sides(&self, test: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
        let is_less = match test.kind() {
            Kind::Operator(Operator::Less) => true,
            Kind::Operator(Operator::Greater) => false,
            Kind::Call | Kind::Method if is_bound_name(test.name()) => {
                Words::UpperBound.occur_in(test.name())
            }
            _ => return None,
        };
        let [first, second] = Vec::from_iter(self.operands(test))[..] else {
            return None;
        };
        Some(if is_less {
            (first, second)
        } else {
            (second, first)
        })
    }

    /// Whether another test nearby holds the time against anything but a start, or anything
    /// against the as-of itself.
    fn has_end(&self, test: Node<'a>, selection: Node<'a>, time: &str) -> bool {
        let mut roots = vec![test.root(), selection.root()];
        roots.extend(
            self.program
                .callers(selection.root())
                .iter()
                .map(|it| it.root()),
        );
        roots.sort();
        roots.dedup();
        let helpers = Vec::from_iter(
            selection
                .descendants()
                .flat_map(|it| self.program.callees(it))
                .map(|it| it.root),
        );
        let is_test = |it: &Node| {
            it.is_ordering()
                || it.kind() == Kind::Operator(Operator::Equal)
                    && it.children().all(|it| it.kind() != Kind::Nothing)
                || it.is_call()
                    && (is_bound_name(it.name()) || Words::RangeTests.occur_in(it.name()))
        };
        let others = roots
            .into_iter()
            .chain(helpers)
            .flat_map(Node::descendants)
            .filter(is_test);
        others.filter(|it| *it != test).any(|other| {
            let is_time = |it: Node| {
                name_of(it) == time || it.variable().is_some() && time_in(it) == Some(time)
            };
            let names_time = other.descendants().any(is_time);
            let is_as_of = |it| self.anchor(it, false).is_some_and(|it| !it.is_earlier);
            // `day < end_date` would be a start too, if `end_date` were the record's time.
            let is_start = |it: Start<'a>| !names_time || it.time.descendants().any(is_time);
            (names_time || other.children().any(is_as_of))
                && !self.start(other).is_some_and(is_start)
        })
    }
}

/// `placed_at` in `filter(placed_at__gte=start)` and in `{"placed_at": {"$gte": start}}`.
pub fn column_bounded_by(keyword: Node<'_>) -> Option<&str> {
    if keyword.kind() != Kind::Named || !Words::LowerBound.occur_in(keyword.name()) {
        return None;
    }
    let around = (keyword.ancestors().nth(1)).filter(|it| it.kind() == Kind::Named);
    (keyword.name().rsplit_once("__").map(|it| it.0)).or(around.map(Node::name))
}

fn is_bound_name(name: &str) -> bool {
    Words::LowerBound.occur_in(name) || Words::UpperBound.occur_in(name)
}

fn name_or_key(node: Node<'_>) -> &str {
    match node.kind() {
        Kind::Named | Kind::Text => node.name(),
        _ => "",
    }
}

/// The innermost name of a time in one side of a test: `day` in `parse(row["day"]).date()`.
fn time_in(side: Node<'_>) -> Option<&str> {
    let parts = side.descendants().take(limits::SMALL_EXPRESSION);
    let names = Vec::from_iter(
        parts
            .filter_map(field_name)
            .filter(|it| is_named_as_time(it)),
    );
    let own = names
        .iter()
        .find(|it| !Words::TimeColumn.include(&it.to_ascii_lowercase()));
    // `when = parse(row["day"])`
    let assigned = || {
        let write = writes_before(side)
            .into_iter()
            .find_map(|it| it.parent().filter(|it| it.kind() == Kind::Assign))?;
        let parts = write.child(1)?.descendants().take(limits::SMALL_EXPRESSION);
        parts
            .filter(|it| it.variable().is_none())
            .filter_map(field_name)
            .find(|it| is_named_as_time(it))
    };
    (own.or(names.last()).copied()).or_else(|| side.variable().and_then(|_| assigned()))
}
