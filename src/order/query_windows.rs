//! `open-ended-window` in SQL: a condition starts a period from a date parameter, and none ends it.

use super::cursors::is_mark;
use super::parameters::sources_of;
use super::periods::{
    is_anchor, is_named_as_time, is_plain_date, may_be_own_time, name_of, open_window,
};
use super::{Fault, Order};
use crate::catalog::{Role, Words};
use crate::facts::tables::{self, StatementRef};
use crate::ir::statement::{Condition, Query, QueryId, Rows, Term, TermKind, Value, Verb};
use crate::ir::{Kind, Node};
use crate::{dataflow, limits};

impl<'a> Order<'_, 'a> {
    pub fn open_query_windows(&self, statement: StatementRef<'a>) -> Vec<Fault<'a>> {
        // Any other fragment may be joined with one that ends the period.
        let is_filter = statement.verb == Verb::Fragment
            && (statement.string().and_then(Node::parent)).is_some_and(|call| {
                self.program.role(call) == Some(Role::Select)
                    || matches!(call.name(), "where" | "query")
            });
        let reads = matches!(
            statement.verb,
            Verb::Select | Verb::Insert | Verb::Merge | Verb::CreateView
        );
        let queries =
            (statement.queries()).filter(|it| is_filter || reads && !it.1.sources.is_empty());
        let conditions =
            queries.flat_map(|(id, query)| query.conditions.iter().map(move |it| (id, it)));
        (conditions.filter(|it| it.1.is_ordering))
            .filter_map(|(id, it)| self.open_query_window(statement, id, it))
            .collect()
    }

    fn open_query_window(
        &self,
        statement: StatementRef<'a>,
        query: QueryId,
        condition: &'a Condition,
    ) -> Option<Fault<'a>> {
        let test = statement.node.file.node(condition.node);
        // `datediff(:as_of, placed_on) < 30`
        let is_age = condition.high.terms.is_empty();
        let side = if is_age {
            &condition.low
        } else {
            &condition.high
        };
        let time = &*side
            .columns()
            .find(|it| !is_age || !is_anchor(&it.name))?
            .name;
        if !may_be_own_time(time)
            || condition.low.terms.is_empty()
            || is_age && !is_named_as_time(time)
        {
            return None;
        }
        let terms = sources_of(statement, &condition.low);
        if terms
            .iter()
            .any(|it| it.is_greatest || it.kind == TermKind::Later || is_mark(&it.name))
        {
            return None;
        }
        let is_earlier = is_age || terms.iter().any(|it| it.kind == TermKind::Earlier);
        let has_clock = terms.iter().any(|it| it.kind == TermKind::Clock);
        let anchor = terms.iter().find_map(|term| {
            let name = &*term.name;
            let given = self.given(statement, term);
            let is_named = match term.kind {
                TermKind::Column => {
                    is_earlier && name != time && Words::PlainlyAsOf.occur_in(name)
                        || is_earlier
                            && term.qualifier.is_empty()
                            && statement.routine().is_some()
                            && (is_anchor(name) || is_plain_date(name) && name.starts_with("p_"))
                }
                TermKind::Named | TermKind::Template if is_earlier => {
                    is_anchor(name) || is_plain_date(name) && !has_clock
                }
                TermKind::Named | TermKind::Template => {
                    is_anchor(name) && Words::PeriodStart.occur_in(name)
                }
                TermKind::Bound(_) => {
                    is_earlier && !is_age && !has_clock && statement.string().is_none()
                }
                _ => false,
            };
            if self
                .backward_slice(given)
                .iter()
                .any(|it| self.clocked.contains(it))
            {
                return None;
            }
            let traced = given
                .and_then(|it| self.anchor(it, is_earlier))
                .filter(|it| it.starts_period());
            (traced.map(|it| name_of(it.node))).or(is_named.then_some(name))
        })?;
        let is_clocked = self
            .clocked
            .iter()
            .any(|it| it.file.id == test.file.id && test.span().contains(it.span()));
        // `day > :run_date` asks for the days after the run's own.
        let is_after_day =
            condition.is_strict && !is_earlier && (is_plain_date(anchor) || anchor == "ds");
        // An incremental run, like a job that first deletes the same period, writes the later rows
        // again as they were.
        let is_open = !is_clocked
            && !is_after_day
            && !is_check(statement)
            && !tables::is_incremental(test)
            && !self.tables.only_checks(statement)
            && !has_end(statement, query, condition, time)
            && !is_ended_nearby(statement, time);
        is_open.then(|| open_window(test, time, anchor))
    }
}

/// Whether the query, one that it reads or one that reads it keeps the rows before some time.
fn has_end<'a>(
    statement: StatementRef<'a>,
    query: QueryId,
    start: &'a Condition,
    time: &str,
) -> bool {
    let outline = &statement.node.file.sql;
    let read_by = |id: QueryId| {
        let sources = outline.query(id).sources.iter();
        Vec::from_iter(sources.filter_map(|it| match it.rows {
            Rows::Query(inner) => Some(inner),
            _ => None,
        }))
    };
    let readers_of = |id: QueryId| {
        let readers = statement
            .queries()
            .filter(|it| read_by(it.0).contains(&outline.query(id).head));
        Vec::from_iter(readers.map(|it| it.0))
    };
    let mut related = dataflow::reachable([query], limits::SQL_NESTING, read_by).states;
    related.extend(dataflow::reachable([query], limits::SQL_NESTING, readers_of).states);
    let is_given = |it: &Term| {
        it.is_parameter()
            || matches!(
                it.kind,
                TermKind::Template | TermKind::Clock | TermKind::Query(_)
            )
            || Words::PlainlyAsOf.occur_in(&it.name)
    };
    let limits_time = |column: &Value, end: &Value| {
        column.columns().any(|it| is_named_as_time(&it.name)) && end.terms.iter().any(is_given)
    };
    // `first_day <= :ds and last_day >= :ds`, whatever the columns are called.
    let name = |term: &'a Term| match term.kind {
        TermKind::Hole(_, Some(joined)) => name_of(statement.node.file.node(joined)),
        _ if term.is_given() => &*term.name,
        _ => "",
    };
    let is_same_date = |term: &'a Term| {
        !name(term).is_empty() && start.low.terms.iter().any(|it| name(it) == name(term))
    };
    let conditions = related
        .into_iter()
        .flat_map(|it| &outline.query(it).conditions);
    conditions.filter(|it| !std::ptr::eq(*it, start)).any(|it| {
        let is_hole = it.low.span == Default::default()
            && it.high.terms.first().is_some_and(|it| it.is_given());
        let is_age_limit =
            start.high.terms.is_empty() && it.low.terms.is_empty() && has_column(&it.high, time);
        match it.is_ordering {
            true => {
                has_column(&it.low, time)
                    && (!it.high.terms.is_empty() || !start.high.terms.is_empty())
                    || is_age_limit
                    || it.low.columns().next().is_some() && it.high.terms.iter().any(is_same_date)
                    || limits_time(&it.low, &it.high)
            }
            false => is_hole || limits_time(&it.low, &it.high) || limits_time(&it.high, &it.low),
        }
    })
}

/// Whether the same script or function deletes by the column, or has another string or test for it.
fn is_ended_nearby(statement: StatementRef, time: &str) -> bool {
    let others =
        StatementRef::all(statement.node.file).filter(|it| it.node.root() == statement.node.root());
    let mut deleted = others
        .filter(|it| it.verb == Verb::Delete)
        .flat_map(StatementRef::values);
    let mut texts = (statement.string().into_iter()).flat_map(|string| {
        let texts = string
            .root()
            .descendants()
            .filter(|it| it.kind() == Kind::Text);
        texts.filter(move |it| !it.is_within(string))
    });
    let mut tests = statement
        .node
        .root()
        .descendants()
        .filter(|it| it.is_ordering() || Words::RangeTests.occur_in(it.name()) && it.is_call());
    let is_in_code = statement.verb == Verb::Fragment
        && tests.any(|it| it.descendants().any(|it| name_of(it) == time));
    is_in_code
        || deleted.any(|it| has_column(it, time))
        || texts.any(|it| it.name().contains(time) && it.name().contains('<'))
}

/// `select if((select count(*) ...) > 0, 1, error(..))` stores nothing.
fn is_check(statement: StatementRef) -> bool {
    let is_lone_value = |it: &Query| {
        it.sources.is_empty() && matches!(&it.outputs[..], [only] if only.name.is_empty())
    };
    !statement.writes_rows() && statement.queries().take(1).any(|it| is_lone_value(it.1))
}

fn has_column(value: &Value, name: &str) -> bool {
    value.columns().any(|it| it.name.eq_ignore_ascii_case(name))
}
