//! The features that a score weighs, by their names in `lints/weights.toml`.
//!
//! A variant of an enum gives its own name to its feature, so renaming one calls for new weights.

use std::collections::BTreeSet;
use std::fmt::Debug;

use super::case::Case;
use crate::catalog::snake_case;
use crate::facts::lengths::DAY;
use crate::facts::surroundings::Surroundings;

const HOPS: [&str; 4] = ["none", "one", "two", "more"];

pub fn features(it: &Case, around: &Surroundings) -> BTreeSet<String> {
    let flags = [
        ("base", true),
        ("day", it.is_day),
        ("sql", it.query.is_some()),
        ("sql-file", it.query(|it| it.is_in_file)),
        ("changes-rows", it.query(|it| it.changes_rows)),
        ("only-answers", it.query(|it| it.only_answers)),
        ("only-counts", it.query(|it| it.only_counts)),
        ("column-not-taken", it.query(|it| it.is_left_behind)),
        ("output-unknown", !it.is_output_seen()),
        ("input-unknown", it.is_input_unknown()),
        ("column-unknown", it.may_be_load_time()),
        ("for-people", it.may_be_for_people()),
        ("near-records", it.is_near_records),
        ("via-unknown-call", it.via_unknown_call),
        ("via-field", it.is_loaded),
        ("linked-by-type", it.is_linked_by_type),
        ("in-record", it.is_in_record),
        ("in-run-type", it.is_in_run_type),
        ("in-state", it.is_in_state_object),
        ("fills-column", it.column.is_some()),
        ("plain", it.is_plain),
        ("fallback", it.is_fallback),
        ("optional", around.is_optional),
        ("steers-task", it.steers_task),
        ("moves-file", it.moves_file),
        ("tests-calendar", it.tests_calendar),
        ("loop-condition", it.guarded.is_loop),
        ("drops", it.guarded.drops()),
    ];
    let flags = flags.into_iter().filter(|it| it.1);
    let mut all = BTreeSet::from_iter(flags.map(|it| it.0.to_owned()));
    let mut add = |kind: &str, value: &dyn Debug| {
        let value = snake_case(&format!("{value:?}")).replace('_', "-");
        all.insert(format!("{kind}:{value}"));
    };
    if let Some(harm) = it.harm {
        add("lint", &harm.lint.name());
        add("effect", &harm.effect);
        let unit = if it.is_day { "day" } else { "moment" };
        let place = if it.query.is_some() { "sql" } else { "code" };
        add("use", &(harm.effect, it.time, unit, place));
    }
    add("end", &it.end);
    add("time", &it.time);
    add("job", &it.job);
    add("input", &it.input);
    add("kept", &it.kept);
    add("readers", &it.readers);
    add("hops", &HOPS[usize::from(it.hops).min(HOPS.len() - 1)]);
    add("language", &around.language);
    if let Some(decision) = it.decision {
        add("decision", &decision);
    }
    if let Some(seconds) = it.seconds {
        let is_short = seconds.abs() < DAY;
        add("length", &if is_short { "hours" } else { "days" });
    }
    for (kind, topics) in [
        ("place-topic", &around.place_topics),
        ("topic", &around.topics),
        ("column", &around.column_topics),
    ] {
        topics.iter().for_each(|it| add(kind, it));
    }
    all.extend(around.of_place.iter().map(|it| format!("place:{it}")));
    all.extend(around.of_code.iter().map(|it| format!("code:{it}")));
    all
}
