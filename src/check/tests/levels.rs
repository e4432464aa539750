//! Each link of the table, seen in one half of a test and unknown or refuted in the other.

use super::{check, check_files, check_python};

#[test]
fn the_other_items_of_a_list_are_the_rows_input() {
    check_python(
        r#"
import csv, sys
from datetime import date
def export(rows):
    out = csv.writer(sys.stdout)
    for row in rows:
        out.writerow([row.id, date.today()])  #~ wall-clock-stamp
"#,
    );
}

#[test]
fn a_default_is_not_stored_in_the_record_that_lacks_a_time() {
    check(
        r#"
        pub fn f(doc: &Value, out: Out) {
            out.send(doc.id, doc["at"].as_i64().unwrap_or_else(Utc::now)); //~ arrival-as-event-time
        }
    "#,
    );
}

#[test]
fn a_setting_that_names_the_column_is_no_as_of() {
    check_python(
        r#"
import time
def forward(rows, args, out):
    for row in rows:
        out.send(row.id, row[args.column] or time.time())  #~ arrival-as-event-time
"#,
    );
}

#[test]
fn a_helper_that_only_tells_a_person_sends_no_data() {
    check_python(
        r#"
from datetime import date
def send_message(slack, text):
    slack.chat_postMessage(text=text)
def announce(slack, posts):
    for post in posts:
        if post.day == date.today():  #~ cleared telemetry
            send_message(slack, post)
"#,
    );
}

#[test]
fn a_throttle_that_drops_the_record_at_hand_is_a_rate() {
    check_python(
        r#"
import time
def thin(rows, out):
    last = time.monotonic()
    for row in rows:
        if time.monotonic() - last < 2:  #~ wall-clock-rate
            continue
        last = time.monotonic()
        out.send(row)
"#,
    );
}

#[test]
fn the_age_of_a_tables_newest_row_is_no_data_but_that_of_each_customer_is() {
    let query = |text| check_files(&[("job.sql", text)]);
    query(
        "create view health as select count(*) as n, 'a' as a, 'b' as b, now() - max(at) as age from orders --~ wall-clock-stamp note",
    );
    query(
        "select customer, now() - max(at) as idle from orders group by customer --~ wall-clock-stamp",
    );
}

#[test]
fn a_macro_that_reads_the_clock_only_outside_production_is_cleared_at_its_callers() {
    check_files(&[
        (
            "macros/recent.sql",
            "{% macro recent(day) %} {% if target.name != 'prod' %}
                {{ day }} >= current_date - 7 {% else %} true {% endif %} {% endmacro %}",
        ),
        (
            "models/sales.sql",
            "select * from raw where {{ recent('sold_on') }} --~ cleared scratch",
        ),
    ]);
}

#[test]
fn a_retired_folder_lowers_an_error_but_hides_nothing() {
    let filter =
        "select id from orders where placed_on > current_date - 7 --~ relative-date-filter";
    check_files(&[
        ("models/orders_archive/a.sql", filter),
        ("models/_deprecated/b.sql", &format!("{filter} warning")),
    ]);
}

#[test]
fn a_lifetime_far_from_the_records_of_a_large_program_is_a_warning() {
    let main = r#"
import json, sys
import redis
def remember(store, row):
    store.set(row["id"], 1, ex=60)  #~ wall-clock-expiry
def join(store, name):
    enrol(store, name)
def enrol(store, name):
    store.set(name, 1, ex=60)  #~ wall-clock-expiry LEVEL
def main():
    store = redis.Redis()
    join(store, sys.argv[1])
    for line in open("rows.jsonl"):
        remember(store, json.loads(line))
if __name__ == "__main__":
    main()
"#;
    check_python(&main.replace(" LEVEL", ""));
    let main = main.replace("LEVEL", "warning");
    let names = Vec::from_iter((0..crate::limits::SMALL_PROJECT).map(|it| format!("m{it}.py")));
    let others = names.iter().map(|it| (it.as_str(), "pass"));
    check_files(&Vec::from_iter(others.chain([("job.py", main.as_str())])));
}

#[test]
fn a_name_that_holds_the_moment_is_read_back_by_its_own_run() {
    check_python(
        r#"
import pandas as pd
from datetime import date, datetime
def load(rows):
    path = f"work/{datetime.now():%H%M%S}.csv"  #~ wall-clock-stamp warning
    rows.to_csv(path)
    return pd.read_csv(path), pd.read_csv(f"in/{date.today()}.csv")  #~ relative-date-filter
"#,
    );
}

#[test]
fn a_throttle_for_each_key_is_a_rate_however_its_records_are_tested_and_written() {
    check_python(
        r#"
import json, time
def is_valid(row):
    return row["id"] != ""
def thin(rows, out):
    last = {}
    for row in rows:
        if not is_valid(row):
            continue
        if time.time() - last.get(row["id"], 0) < 60:  #~ wall-clock-rate
            continue
        last[row["id"]] = time.time()
        out.write(json.dumps(row))
"#,
    );
}

#[test]
fn the_present_in_a_tasks_command_is_no_load_time() {
    check_python(
        r#"
from datetime import datetime
from airflow.operators.bash import BashOperator
BashOperator(task_id="export", bash_command=f"export --day {datetime.now():%F}")  #~ wall-clock-stamp
"#,
    );
}

#[test]
fn a_default_for_an_argument_of_unseen_callers_may_be_an_as_of() {
    check_python(
        r#"
from datetime import datetime
def fetch(row, out, moment=None):
    out.send(row.id, moment or datetime.now())  #~ arrival-as-event-time warning
    out.send(row.id, row.moment or datetime.now())  #~ arrival-as-event-time
"#,
    );
}

#[test]
fn a_branch_that_dbt_takes_only_while_parsing_runs_no_query() {
    let model = "select id from orders where day >
        {% if execute %} current_date - 7 --~ relative-date-filter
        {% else %} current_date - 1 {% endif %} --~ cleared scratch";
    check_files(&[("job.sql", model)]);
}

#[test]
fn a_row_is_input_under_any_key() {
    check_python(
        r#"
import csv, sys
from datetime import date
def export(column):
    out = csv.DictWriter(sys.stdout, [])
    for row in csv.DictReader(open("orders.csv")):
        row[column] = date.today()  #~ wall-clock-stamp
        out.writerow(row)
"#,
    );
}

#[test]
fn a_recursion_returns_a_value_only_to_its_caller() {
    check_python(
        r#"
import logging, time
def rounded(value, digits):
    return rounded(value, digits - 1) if digits else value
def export(rows, out):
    logging.info(rounded(time.time(), 3))  #~ cleared telemetry
    for row in rows:
        out.send(row.id, rounded(row.amount, 2))
"#,
    );
}

#[test]
fn dbt_runs_neither_a_disabled_model_nor_the_branch_of_another_environment() {
    let filter = "select * from {{ ref('orders') }} where day > current_date - 3";
    let disabled =
        format!("{{{{ config(enabled=false) }}}}\n{filter} --~ relative-date-filter warning");
    let in_branch = |name, mark| {
        format!("{{% if env_var('DBT_ENV') == '{name}' %}}\n{filter} --~ {mark}\n{{% endif %}}")
    };
    check_files(&[
        ("models/disabled.sql", &disabled),
        ("models/trial.sql", &in_branch("ci", "cleared scratch")),
        (
            "models/live.sql",
            &in_branch("prod", "relative-date-filter"),
        ),
    ]);
}

#[test]
fn a_database_function_that_changes_no_table_has_no_seen_output() {
    let text = "
create function volume() returns numeric as $$
  select sum(size) from fills where at > now() - interval '1 day' --~ relative-date-filter warning
$$ language sql;
create procedure roll_up() as $$
  insert into totals select sum(size) from fills where at > now() - interval '1 day' --~ relative-date-filter
$$ language sql;";
    check_files(&[("schema.sql", text)]);
}

#[test]
fn today_as_a_lower_bound_loses_rows_and_as_an_upper_one_only_lets_more_in() {
    check_python(
        r#"
from datetime import date
def upcoming(rows, out):
    for row in rows:
        if row["day"] >= date.today():  #~ relative-date-filter
            out.send(row)
def skipping(rows, out):
    for row in rows:
        if row["day"] < date.today():  #~ relative-date-filter
            continue
        out.send(row)
def past(rows):
    return [row for row in rows if row["day"] <= date.today()]  #~ relative-date-filter warning
"#,
    );
}

#[test]
fn the_present_as_the_end_of_a_range_leaves_no_period_out() {
    check_python(
        r#"
from datetime import date
def years(load):
    for year in range(2016, date.today().year + 1):  #~ relative-date-filter warning
        load(year)
"#,
    );
}

#[test]
fn a_variable_is_not_the_column_of_its_name() {
    let script = "
declare @batch bigint;
set @batch = cast(format(getdate(), 'yyMMddHHmmss') as bigint); --~ wall-clock-stamp note
insert into job_log (batch, status) values (@batch, 'start');
insert into totals select * from orders o join loads l on batch = l.id;";
    check_files(&[("load.sql", script)]);
}

#[test]
fn a_placeholder_for_commands_that_build_nothing_is_cleared() {
    let model = "{% if execute and flags.WHICH in ('run', 'build') %} select * from {{ ref('a') }}
{% else %} select * from {{ ref('a') }} where day > current_date - 3 --~ cleared scratch
{% endif %}";
    check_files(&[("models/spine.sql", model)]);
}
