//! Whether a bound is counted from the date that a run is for.

use super::conditions::field_name;
use super::cursors::is_mark;
use super::{Fault, Order};
use crate::catalog::{Lint, Role, Topic, Words, columns, snake_case};
use crate::dataflow::{self, Point};
use crate::ir::{Kind, Node, Operator, last_segment};
use crate::limits;

/// Where a bound is counted from.
#[derive(Clone, Copy)]
pub struct Anchor<'a> {
    pub node: Node<'a>,
    /// Whether the bound lies before it.
    pub is_earlier: bool,
}

impl Anchor<'_> {
    /// `day >= as_of` asks for what lies ahead, while `day >= run_date` starts the run's period.
    pub fn starts_period(self) -> bool {
        self.is_earlier || Words::PeriodStart.occur_in(self.node.name())
    }
}

pub fn is_anchor(name: &str) -> bool {
    (Words::PeriodStart.occur_in(name) || Words::PeriodAnchor.occur_in(name))
        && !is_mark(name)
        && !Words::ExtremeColumn.occur_in(name)
}

/// `day` or `sale_date`, which is a run's date if the job's user sets it.
pub fn is_plain_date(name: &str) -> bool {
    let joined = snake_case(name);
    let last = joined.rsplit('_').next().unwrap_or_default();
    (Words::PeriodColumn.include(last) || last == "today") && !Words::OtherBound.occur_in(name)
}

/// Whether a column could be a record's time. `valid_to` and `expires_at` end an interval instead.
pub fn may_be_own_time(name: &str) -> bool {
    !Words::Attribute.occur_in(name) && !is_mark(name)
}

pub fn is_named_as_time(name: &str) -> bool {
    columns::mentions_time(name)
        || name.ends_with("ed")
        || name.ends_with("_on")
        || name.ends_with("On")
}

pub fn open_window<'a>(test: Node<'a>, time: &str, anchor: &str) -> Fault<'a> {
    let anchor = match anchor.contains(char::is_alphabetic) && !anchor.contains(' ') {
        true => format!("`{anchor}`"),
        false => "the run's date".into(),
    };
    let message = format!(
        "`{time}` has a start that is counted from {anchor} and no end, so a backfill also takes the rows from its own future"
    );
    Fault::plain(Lint::OpenWindow, test, message)
}

impl<'a> Order<'_, 'a> {
    /// Follows a bound back through moves and conversions. `is_earlier` says that the query which
    /// is given the bound moves it back too. A bound from the clock is another lint's.
    pub fn anchor(&self, bound: Node<'a>, is_earlier: bool) -> Option<Anchor<'a>> {
        let (mut found, mut is_refuted) = (None, false);
        let start = (Point::new(bound), is_earlier);
        dataflow::reachable([start], limits::READING_STEPS, |(point, is_earlier)| {
            let node = point.node;
            let name = name_of(node);
            // State that has aged is dropped, and what is newer than the as-of does it no harm.
            is_refuted |= self.clocked.contains(&node)
                || found.is_none() && !is_anchor(name) && self.is_about_expiry(node);
            let is_of_data =
                is_mark(name) || self.plays(node, Role::Greatest) || self.plays(node, Role::Input);
            if is_refuted || is_of_data {
                return Vec::new();
            }
            let is_found = is_anchor(name) && !is_data_set(node, name)
                || is_earlier && is_plain_date(name) && self.is_set_by_user(node);
            if is_found {
                found = found.or(Some(Anchor { node, is_earlier }));
            }
            let (earlier, moves_back) = self.before_bound(point);
            Vec::from_iter(earlier.into_iter().map(|it| (it, is_earlier || moves_back)))
        });
        found.filter(|_| !is_refuted)
    }

    fn is_about_expiry(&self, node: Node<'a>) -> bool {
        let length = node.last_child().filter(|_| self.is_difference(node));
        let mut names = length.into_iter().flat_map(Node::descendants).chain([node]);
        names.any(|it| self.program.topics(name_of(it)).has(Topic::Expiry))
    }

    pub fn is_difference(&self, node: Node<'a>) -> bool {
        node.kind() == Kind::Operator(Operator::Subtract)
            || self.program.role(node) == Some(Role::Subtract)
    }

    /// A setting, or a parameter of a function that is a job of its own.
    fn is_set_by_user(&self, value: Node<'a>) -> bool {
        let is_free =
            value.function_parameter().is_some() && self.program.callers(value.root()).is_empty();
        let parts = if is_free {
            Vec::new()
        } else {
            self.field_slice([value])
        };
        // A script's `$1`.
        let is_argument = |it: &Node| it.variable().is_some() && it.name().parse::<u8>().is_ok();
        is_free
            || (parts.iter()).any(|it| is_argument(it) && it.binder().is_none())
            || parts
                .iter()
                .any(|it| self.program.role(*it) == Some(Role::Setting))
                && !parts.iter().any(|it| {
                    self.plays(*it, Role::Input)
                        || Words::OtherBound.occur_in(name_of(*it)) && it.kind() != Kind::Method
                })
    }

    /// What a bound was a step earlier, and whether this step moved it back.
    fn before_bound(&self, point: Point<'a>) -> (Vec<Point<'a>>, bool) {
        let node = point.node;
        let subject = || {
            Vec::from_iter(
                self.operands(node)
                    .next()
                    .map(|it| point.flattened_into(it)),
            )
        };
        let role = self.program.role(node);
        match node.kind() {
            _ if self.is_difference(node) => (subject(), true),
            _ if node.kind() == Kind::Operator(Operator::Add) || role == Some(Role::Add) => {
                let mut amount = self.operands(node).skip(1).flat_map(Node::descendants);
                let is_back =
                    amount.any(|it| it.kind() == Kind::Number && it.name().starts_with('-'));
                (if is_back { subject() } else { Vec::new() }, is_back)
            }
            Kind::Operator(Operator::Scale) => (subject(), false),
            Kind::Template => (
                node.children().map(|it| point.flattened_into(it)).collect(),
                false,
            ),
            Kind::Index if node.child(1).is_some_and(|it| is_anchor(it.name())) => (
                Vec::from_iter(node.child(1).map(|it| point.flattened_into(it))),
                false,
            ),
            Kind::Call | Kind::Method if self.program.callees(node).is_empty() => {
                let is_cut = Words::PeriodCuts.occur_in(last_segment(node.name()))
                    || node.arguments().any(|it| it.is_keyword("day"));
                let operands = match role {
                    Some(Role::Convert | Role::Fallback | Role::Setting) => usize::MAX,
                    _ => 1,
                };
                let operands = self.operands(node).take(operands);
                (
                    operands.map(|it| point.flattened_into(it)).collect(),
                    is_cut,
                )
            }
            _ => (dataflow::predecessors(self.program, point), false),
        }
    }

    /// The children of an operation, without a module or type that it is called on.
    pub fn operands(&self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let is_module = |it: Node<'a>| {
            matches!(it.kind(), Kind::Path | Kind::Field)
                && !self.program.meaning(it).is_empty()
                && self.program.values_of_place(it).is_empty()
                && node.arguments().len() > 0
        };
        node.children()
            .skip(node.receiver().is_some_and(is_module).into())
    }
}

/// The name of a variable, field, getter, constant or key.
pub fn name_of(node: Node<'_>) -> &str {
    match node.kind() {
        Kind::Path => last_segment(node.name()),
        _ => field_name(node).unwrap_or_default(),
    }
}

/// A `ds` that the code assigns, or an `inputDs`, is more often a data set than Airflow's date.
fn is_data_set(node: Node, name: &str) -> bool {
    let is_assigned = |it: Node| it.binder().is_some_and(|it| it.kind() != Kind::Parameter);
    snake_case(name).rsplit('_').next() == Some("ds")
        && (name.contains(char::is_lowercase) && !name.ends_with("ds")
            || name == "ds" && node.occurrences().any(is_assigned))
}
