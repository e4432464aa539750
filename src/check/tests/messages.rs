//! What the findings of `tests/cases` say. After a change of wording, run the test with
//! `UPDATE_SNAPSHOTS=1` and read the difference in `tests/cases/messages.txt`.

use std::fs;
use std::path::Path;

use super::cases::{Half, faulty_halves};
use super::report;

#[test]
fn messages_are_as_in_the_snapshot_and_quote_no_bare_constant() {
    let mut text = String::new();
    for half in faulty_halves() {
        text += &format!(
            "{}\n",
            half.parent().unwrap().file_name().unwrap().display()
        );
        for it in Half::check(&half).findings {
            for quoted in it.message.split('`').skip(1).step_by(2) {
                let is_name = quoted.contains(char::is_alphabetic)
                    && !["null", "none"].contains(&&*quoted.to_lowercase());
                assert!(is_name, "{}", it.message);
            }
            text += &format!(
                "  {}[{}]: {}\n    help: {}\n",
                it.level, it.lint, it.message, it.help
            );
        }
    }
    let snapshot = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/messages.txt");
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&snapshot, &text).unwrap();
    }
    let stored = fs::read_to_string(snapshot).unwrap();
    for (line, stored) in text.lines().zip(stored.lines()) {
        assert_eq!(line, stored);
    }
    assert_eq!(text.lines().count(), stored.lines().count());
}

#[test]
fn a_message_names_the_table_the_column_and_the_length() {
    let message = |path, text| report(&[(path, text)]).findings.remove(0).message;
    let cases = [
        (
            "job.sql",
            "select id from orders where placed_at > current_date - 30",
            "rows of `orders` are kept or dropped by comparing `placed_at` with the present minus 30 days",
        ),
        (
            "job.sql",
            "select id from orders where placed_on = current_date - 0",
            "rows of `orders` are kept or dropped by comparing `placed_on` with a time counted from the present",
        ),
        (
            "job.sql",
            "delete from visits where seen_at < dateadd(day, -7, getdate())",
            "rows of `visits` expire after 7 days on the machine's clock",
        ),
        (
            "job.sql",
            "select coalesce(sent_at, now()) as sent_at from mails",
            "records without `sent_at` get the present as their event time",
        ),
    ];
    for (path, text, expected) in cases {
        assert_eq!(message(path, text), expected);
    }
}

/// The message of the one finding in a job that does `body` with each of its rows.
#[track_caller]
fn said_of(body: &str) -> String {
    let text = format!(
        "import csv, requests
from datetime import date, datetime, timedelta
def load(out, cursor, state, at=None):
    today = date.today()
    for row in csv.DictReader(open('in.csv')):
        {}
",
        body.replace('\n', "\n        ")
    );
    only_message("job.py", &text)
}

#[track_caller]
fn only_message(path: &str, text: &str) -> String {
    let findings = report(&[(path, text)]).findings;
    let messages = Vec::from_iter(findings.into_iter().map(|it| it.message));
    assert_eq!(messages.len(), 1, "{messages:?}");
    messages.concat()
}

#[test]
fn only_a_part_of_a_record_is_called_its_event_time() {
    let said = |value| said_of(&format!("out.send(row, {value} or datetime.now())"));
    assert_eq!(
        said("row['at']"),
        "records without `row['at']` get the present as their event time"
    );
    assert_eq!(
        said("at"),
        "when `at` is not given, the present takes its place"
    );
    assert_eq!(
        said("state.cursor"),
        "when `state.cursor` is missing, the present takes its place"
    );
}

#[test]
fn a_length_that_is_not_the_whole_way_back_is_left_out() {
    let bound = |start| {
        let message = said_of(&format!("if row['day'] > {start}: out.send(row)"));
        message.split_once(" with ").unwrap().1.to_owned()
    };
    assert_eq!(bound("today - timedelta(1)"), "the present minus 1 day");
    for start in [
        "today.replace(day=1) - timedelta(1)",
        "date(today.year, today.month, 1) - timedelta(1)",
        "today + timedelta(1) - timedelta(30)",
    ] {
        assert_eq!(bound(start), "a time counted from the present");
    }
    for (start, end) in [
        ("date_part_year(getdate()) - 6", "minus 6 years"),
        ("date_trunc('day', now()) - interval '1 day'", "minus 1 day"),
        (
            "date_trunc('month', now()) - interval '1 day'",
            "from the present",
        ),
    ] {
        let message = only_message(
            "job.sql",
            &format!("select id from sales where sold >= {start}"),
        );
        assert!(message.ends_with(end), "{message}");
    }
}

#[test]
fn a_column_that_is_added_to_a_querys_result_bounds_nothing() {
    let said = |step: &str| {
        let text = format!(
            "from pyspark.sql import functions as F
spark.sql('select id, day from sales').{step}.write.saveAsTable('daily')"
        );
        only_message("job.py", &text)
    };
    let written = "`sold_on` is written with a value from the machine's clock";
    assert_eq!(said("withColumn('sold_on', F.current_date())"), written);
    assert_eq!(
        said("select('id', F.current_date().alias('sold_on'))"),
        written
    );
    assert!(said("where(F.col('day') == F.current_date())").contains("kept or dropped"));
}

#[test]
fn a_counted_back_column_is_written_unless_it_is_named_as_a_bound() {
    let said = |name| {
        let text = format!("insert into daily select id, current_date - 1 as {name} from sales");
        only_message("job.sql", &text)
    };
    assert!(said("version").contains("is written"));
    assert!(said("cutoff").contains("bounded"));
}

#[test]
fn a_parameter_is_named_for_what_its_statement_or_request_does_with_it() {
    assert_eq!(
        said_of(
            "rows = []
rows.append((row['id'], today))
cursor.executemany('insert into sales (id, sold_on) values (%s, %s)', rows[:100])"
        ),
        "`sales.sold_on` is written with a value from the machine's clock"
    );
    assert_eq!(
        said_of(
            "for sql, name in [('select id from sales where day = %s', 'sales')]:
    out.send(cursor.execute(sql, (today,)).fetchall())"
        ),
        "rows of `sales` are kept or dropped by comparing `day` with the day of the run"
    );
    assert_eq!(
        said_of("requests.post(URL, json={'id': row['id'], 'day': today})"),
        "a value from the machine's clock is sent in a request as `day`"
    );
}
