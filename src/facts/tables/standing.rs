//! Whether a place is part of what runs in production, again and again.

use super::{StatementRef, Tables};
use crate::catalog::Words;
use crate::ir::Node;
use crate::ir::statement::{Build, Test};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Live,
    /// A later migration replaces or drops it, or it undoes a migration.
    Superseded,
    /// A migration runs it once.
    OneOff,
    /// Jinja takes it only when dbt's target is not production, or in a run that the model never has.
    OutsideProduction,
    /// dbt never builds it, or it is a worksheet's or a dashboard's query.
    Analysis,
}

impl<'a> Tables<'a> {
    /// The standing of a node of any language.
    pub fn standing(&self, node: Node<'a>) -> Standing {
        if node.file.sql.build == Build::Never || self.is_in_worksheet(node) {
            return Standing::Analysis;
        }
        let calls = self.macro_calls(node);
        if is_outside_production(node)
            || node.file.sql.is_rebuilt && is_incremental(node)
            || !calls.is_empty() && calls.iter().all(|it| is_outside_production(*it))
        {
            return Standing::OutsideProduction;
        }
        self.standing_in_migration(node)
    }

    pub(super) fn is_superseded(&self, statement: StatementRef<'a>) -> bool {
        self.standing_in_migration(statement.node) == Standing::Superseded
    }

    /// A job runs a file for one result at most, so a file of many bare queries is run by hand.
    fn is_in_worksheet(&self, node: Node<'a>) -> bool {
        let is_bare = |it: &StatementRef| {
            it.is_bare_query() && it.sources().next().is_some() && !it.sets_variables()
        };
        let is_templated = node.file.functions.len() > 1 || !node.file.sql.arms.is_empty();
        node.file.language.is_query()
            && !is_templated
            && StatementRef::around(node).is_some_and(|it| is_bare(&it))
            && StatementRef::all(node.file)
                .filter(is_bare)
                .nth(2)
                .is_some()
    }
}

/// Whether only an incremental run of a dbt model takes the node.
pub fn is_incremental(node: Node) -> bool {
    tests_around(node).any(|test| {
        let in_full_run = |it: &Test| matches!(it, Test::Incremental).then_some(false);
        evaluate(test, &in_full_run) == Some(false)
    })
}

fn is_outside_production(node: Node) -> bool {
    let is_development = |name: &str| Words::DevelopmentTarget.occur_in(name);
    let is_production =
        |name: &str| Words::ProductionTarget.occur_in(name) && !is_development(name);
    tests_around(node).any(|test| {
        // Production may have several names, as in `prod_eu` and `prod_us`.
        let mut productions = Vec::new();
        add_names(test, &mut productions);
        productions.retain(|it| is_production(it));
        if productions.is_empty() {
            productions.push("");
        }
        productions.into_iter().all(|production| {
            let is_known = |it: &str| is_development(it) || is_production(it);
            let in_production = |test: &Test| match test {
                Test::Target(names) if names.iter().any(|it| **it == *production) => Some(true),
                Test::Target(names) if names.iter().all(|it| is_known(it)) => Some(false),
                Test::Executes => Some(true),
                _ => None,
            };
            evaluate(test, &in_production) == Some(false)
        })
    })
}

fn tests_around(node: Node<'_>) -> impl Iterator<Item = &Test> {
    let arms = node.file.sql.arms.iter();
    arms.filter(move |it| it.span.contains(node.span()))
        .map(|it| &it.test)
}

fn add_names<'t>(test: &'t Test, names: &mut Vec<&'t str>) {
    match test {
        Test::Target(own) => names.extend(own.iter().map(|it| &**it)),
        Test::Not(inner) => add_names(inner, names),
        Test::All(tests) | Test::Any(tests) => tests.iter().for_each(|it| add_names(it, names)),
        Test::Incremental | Test::Executes | Test::Unknown => {}
    }
}

/// True, false or unknown, given the answers to its simple tests.
fn evaluate(test: &Test, answer: &dyn Fn(&Test) -> Option<bool>) -> Option<bool> {
    let (tests, decisive) = match test {
        Test::Not(inner) => return evaluate(inner, answer).map(|it| !it),
        Test::All(tests) => (tests, false),
        Test::Any(tests) => (tests, true),
        _ => return answer(test),
    };
    let answers: Vec<Option<bool>> = tests.iter().map(|it| evaluate(it, answer)).collect();
    match answers.contains(&Some(decisive)) {
        true => Some(decisive),
        false => (!answers.contains(&None)).then_some(!decisive),
    }
}
