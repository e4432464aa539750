//! A large project also holds code that manages itself, so an error takes more evidence there.

use std::sync::LazyLock;

use super::{check_files, report};

/// Checks one file beside a program and enough others to make the project large.
#[track_caller]
pub fn in_large_project(text: &str) {
    beside_others("job.py", text);
}

#[track_caller]
fn beside_others(path: &str, text: &str) {
    check_files(&with_others(path, text));
}

/// One file, and enough others to make the project large.
pub fn with_others<'t>(path: &'t str, text: &'t str) -> Vec<(&'t str, &'t str)> {
    static NAMES: LazyLock<Vec<String>> =
        LazyLock::new(|| Vec::from_iter((0..12).map(|it| format!("module_{it}.py"))));
    let others = NAMES.iter().map(|it| (it.as_str(), "LIMIT = 1"));
    Vec::from_iter(others.chain([(path, text)]))
}

#[test]
fn a_function_that_nothing_calls_is_a_job_only_in_a_small_project() {
    let text = "
from datetime import date, timedelta
def recent(rows):
    return [row for row in rows if row.day > date.today() - timedelta(days=30)]  #~ relative-date-filter";
    check_files(&[("job.py", text)]);
    in_large_project(&format!("{text} warning"));
}

#[test]
fn a_look_back_that_a_program_reaches_is_an_error() {
    in_large_project(
        r#"
import csv, sys
from datetime import date, timedelta
def recent(rows):
    return [row for row in rows if row["day"] > date.today() - timedelta(days=30)]  #~ relative-date-filter
if __name__ == "__main__":
    csv.writer(sys.stdout).writerows(recent(csv.DictReader(open("orders.csv"))))
"#,
    );
}

#[test]
fn the_end_of_a_run_is_no_load_time() {
    in_large_project(
        r#"
import csv, json
from datetime import datetime
if __name__ == "__main__":
    first = next(csv.reader(open("orders.csv")))
    json.dump({"first": first, "finished": datetime.now()}, open("summary.json", "w"))  #~ wall-clock-stamp note
"#,
    );
}

#[test]
fn a_sweep_far_from_the_records_is_a_note() {
    in_large_project(
        r#"
import csv, sys, time
class Known:
    def __init__(self):
        self.seen = {}
    def sweep(self, key):
        if time.monotonic() - self.seen[key] > 60:  #~ wall-clock-expiry note
            del self.seen[key]
def tidy(keys):
    for key in keys:
        Known().sweep(key)
def prepare():
    tidy(sys.modules)
if __name__ == "__main__":
    prepare()
    csv.writer(sys.stdout).writerows(csv.reader(open("orders.csv")))
"#,
    );
}

#[test]
fn a_moment_under_an_unknown_column_may_be_a_load_time() {
    in_large_project(
        r#"
import csv, sys
from datetime import date, datetime
if __name__ == "__main__":
    for row in csv.reader(open("orders.csv")):
        csv.writer(sys.stdout).writerow([row[0], datetime.now()])  #~ wall-clock-stamp warning
        csv.writer(sys.stdout).writerow([row[0], date.today()])  #~ wall-clock-stamp
"#,
    );
}

#[test]
fn a_value_that_runs_out_of_steps_puts_its_file_among_the_skipped() {
    let skipped = |copies: usize| {
        let copies = String::from_iter((0..copies).map(|it| format!("    t{} = t{it}\n", it + 1)));
        let text = format!("import time\ndef run():\n    t0 = time.time()\n{copies}");
        report(&[("job.py", &text)]).skipped()
    };
    assert!(skipped(10).is_empty());
    let [file] = &skipped(crate::limits::STEPS_PER_ENTRY)[..] else {
        panic!("the file is not listed once");
    };
    assert!(file.is_out_of_steps);
    assert!(
        file.reason
            .starts_with("line 3: a clock value ran out of steps")
    );
}

#[test]
fn an_events_time_orders_an_upsert_only_if_a_message_is_seen_to_give_it() {
    in_large_project(
        r#"
from kafka import KafkaConsumer
def save(db, row):
    db.execute("insert into a values (%s, %s) on conflict (id) do update set seen_at = excluded.seen_at", row)  #~ unguarded-upsert note
    db.execute("insert into b values (%s, %s) on conflict (id) do update set changed_at = excluded.changed_at", row)  #~ unguarded-upsert warning
def consume(db):
    for message in KafkaConsumer("visits"):
        db.execute("insert into c values (%s, %s) on conflict (id) do update set seen_at = excluded.seen_at", message.value)  #~ unguarded-upsert warning
"#,
    );
}

#[test]
fn a_zone_in_a_helper_that_nothing_calls_is_a_note() {
    in_large_project(
        r#"
from datetime import date
def day_of(seconds):
    return date.fromtimestamp(seconds)  #~ host-time-zone note
def export(out, rows):
    for row in rows:
        out.send(date.fromtimestamp(row.at))  #~ host-time-zone warning
"#,
    );
}

#[test]
fn a_zone_in_a_getter_that_nothing_calls_is_a_note_and_one_in_an_alert_is_no_fault() {
    in_large_project(
        r#"
from datetime import date
from airflow.providers.slack.operators.slack import SlackAPIPostOperator
class Event(Base):
    def day(self):
        return date.fromtimestamp(self.seconds)  #~ host-time-zone note
    def convert(self, row):
        return date.fromtimestamp(row.seconds)  #~ host-time-zone warning
def on_failure(context):
    SlackAPIPostOperator(task_id="a", attachments=[{"ts": context["logical_date"].strftime("%s")}])
"#,
    );
}

#[test]
fn a_version_orders_an_upsert_only_if_a_message_is_seen_to_give_it() {
    in_large_project(
        r#"
from kafka import KafkaConsumer
def save(db, row):
    db.execute("insert into a values (%s, %s) on conflict (id) do update set version = excluded.version", row)  #~ unguarded-upsert note
def consume(db):
    for message in KafkaConsumer("plans"):
        db.execute("insert into b values (%s, %s) on conflict (id) do update set version = excluded.version", message.value)  #~ unguarded-upsert warning
"#,
    );
}

#[test]
fn a_query_in_the_hosts_zone_that_is_far_from_records_is_a_note() {
    in_large_project(
        r#"
import sqlite3
def calls_by_day(db):
    return db.ask("select date(ts, 'localtime'), count(*) from calls group by 1")  #~ host-time-zone note
if __name__ == "__main__":
    show(calls_by_day(connect()))
"#,
    );
}

/// A script that reads orders, and runs `body` on each.
fn script(body: &str) -> String {
    format!(
        r#"
import csv
from datetime import date, datetime, timedelta
def is_stale(row):
    if datetime.fromisoformat(row["at"]) < CUTOFF:
        return True
    return False
if __name__ == "__main__":
    out = csv.writer(open("out.csv", "w"))
    for row in csv.DictReader(open("orders.csv")):
        at = datetime.fromisoformat(row["at"])
{body}
"#
    )
}

#[test]
fn a_moment_that_drops_what_is_old_is_an_error() {
    for test in ["at < cutoff", "not at >= cutoff", "cutoff > at"] {
        in_large_project(&script(&format!(
            "        cutoff = datetime.now() - timedelta(hours=6)  #~ relative-date-filter
        if {test}:
            continue
        out.writerow(row)"
        )));
    }
}

#[test]
fn the_order_of_the_branches_does_not_change_what_is_kept() {
    in_large_project(&script(
        "        if at >= datetime.now() - timedelta(hours=6):  #~ relative-date-filter
            out.writerow(row)
        else:
            continue",
    ));
}

#[test]
fn a_helper_that_answers_with_constants_keeps_the_direction() {
    in_large_project(
        &script(
            "        if is_stale(row):  #~ relative-date-filter
            continue
        out.writerow(row)",
        )
        .replace("CUTOFF", "datetime.now() - timedelta(hours=6)"),
    );
}

#[test]
fn a_moment_that_picks_what_is_old_may_be_a_schedule() {
    in_large_project(&script(
        "        if at < datetime.now() - timedelta(days=7):  #~ relative-date-filter warning
            out.writerow(row)",
    ));
}

#[test]
fn a_script_that_stores_nothing_blocks_no_commit() {
    let text = r#"
import pandas as pd
from datetime import date, timedelta
if __name__ == "__main__":
    orders = pd.read_csv("orders.csv")
    recent = orders[orders["day"] > date.today() - timedelta(days=30)]  #~ relative-date-filter LEVEL
    USE
"#;
    let with = |level, used| in_large_project(&text.replace(" LEVEL", level).replace("USE", used));
    with(" note", "recent.plot()");
    with("", "recent.to_csv('recent.csv')");
}

#[test]
fn a_path_of_upkeep_lowers_an_error_but_hides_nothing() {
    let text = script(
        "        if at.date() > date.today() - timedelta(days=30):  #~ relative-date-filter warning
            out.writerow(row)",
    );
    beside_others("admin/job.py", &text);
    check_files(&[("admin/job.py", &text.replace(" warning", ""))]);
}

#[test]
fn an_update_that_reads_no_table_may_be_about_settings() {
    let text = "update orders set day = current_date; --~ wall-clock-stamp";
    check_files(&[("job.sql", text)]);
    beside_others("job.sql", &format!("{text} warning"));
}

#[test]
fn a_moment_that_no_query_goes_by_is_a_warning_whatever_its_name() {
    let text = "insert into t select id, now() as effective_date from s; --~ wall-clock-stamp";
    check_files(&[("job.sql", text)]);
    beside_others("job.sql", &format!("{text} warning"));
}

#[test]
fn a_day_that_fills_no_date_of_a_record_is_a_warning() {
    let program = |row: &str, mark: &str| {
        format!(
            r#"
import csv, json
from datetime import date
if __name__ == "__main__":
    out = open("out.jsonl", "w")
    for order in csv.DictReader(open("orders.csv")):
        json.dump({{"id": order["id"], "{row}": date.today()}}, out)  #~ wall-clock-stamp{mark}
"#
        )
    };
    in_large_project(&program("title", " warning"));
    in_large_project(&program("date", ""));
    check_files(&[("job.py", &program("title", ""))]);
}

#[test]
fn a_day_for_a_missing_argument_is_a_run_s_period() {
    in_large_project(
        r#"
import csv, pandas
from datetime import date
def copy(day):
    if not day:
        day = date.today()  #~ arrival-as-event-time warning
    pandas.read_parquet(f"orders/{day}.parquet").to_csv("out.csv")
if __name__ == "__main__":
    for line in csv.reader(open("days.csv")):
        copy(line[0])
"#,
    );
}

#[test]
fn time_that_passes_is_an_error_where_it_closes_a_window() {
    let program = |limit: &str, mark: &str| {
        format!(
            r#"
import csv, sys, time
if __name__ == "__main__":
    out, last = csv.writer(sys.stdout), 0
    for row in csv.reader(open("orders.csv")):
        now = time.monotonic()  #~ wall-clock-rate{mark}
        if now - last < {limit}:
            continue
        last = now
        out.writerow(row)
"#
        )
    };
    in_large_project(&program("LONGEST", " warning"));
    in_large_project(&program("THROTTLE", ""));
}

#[test]
fn a_sensor_only_decides_when_a_job_starts() {
    in_large_project(
        r#"
import pandas
from dagster import RunRequest, sensor
from datetime import datetime, timedelta
@sensor(job=load)
def when_due(context):
    races = pandas.read_csv("races.csv")
    due = races[races["start"] > datetime.now() - timedelta(days=1)]  #~ relative-date-filter note
    return RunRequest(run_config={"races": len(due)})
"#,
    );
}

#[test]
fn a_program_may_store_through_a_pipe_or_a_framework() {
    let program = |last: &str| {
        format!(
            r#"
import csv, framework, json
from datetime import date, timedelta
def recent():
    rows = csv.DictReader(open("orders.csv"))
    return [row for row in rows if row["day"] > date.today() - timedelta(days=30)]  #~ relative-date-filter
if __name__ == "__main__":
    {last}
"#
        )
    };
    in_large_project(&program(
        "for row in recent(): print(row['id'], row['day'])",
    ));
    in_large_project(&program("print(json.dumps(recent()))"));
    in_large_project(&program("framework.start(recent)"));
}

#[test]
fn dbt_runs_a_python_model() {
    beside_others(
        "models/recent.py",
        r#"
from datetime import datetime, timedelta
def model(dbt, session):
    orders = dbt.ref("orders").to_pandas()
    return orders[orders["at"] >= datetime.now() - timedelta(days=30)]  #~ relative-date-filter
"#,
    );
}
