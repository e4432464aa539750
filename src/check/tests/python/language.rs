//! Values on their way through Python's own constructs.

use super::check;

#[test]
fn a_script_that_reuses_a_name_keeps_its_values_apart() {
    check(
        r#"
import time
at = time.time()  #~ cleared telemetry
log.info("began at %s", at)
at = rows[0].time
out.send(at)
"#,
    );
}

#[test]
fn a_global_that_one_function_sets_reaches_another() {
    check(
        r#"
from datetime import date

def begin():
    global day
    day = date.today()  #~ wall-clock-stamp

def save(df):
    df.to_csv(f"out/{day}.csv")
"#,
    );
}

#[test]
fn a_nested_task_sees_the_variables_around_it() {
    check(
        r#"
from datetime import date, timedelta

def build():
    start = date.today() - timedelta(days=7)  #~ relative-date-filter warning

    @task
    def recent(rows):
        return [row for row in rows if start <= row.day < END]
"#,
    );
}

#[test]
fn a_start_kept_on_self_closes_a_session_in_another_method() {
    check(
        r#"
import time

class Sessions:
    def add(self, view):
        if time.monotonic() - self.last_seen > IDLE_GAP:  #~ processing-time-timer
            self.out.send(self.views)
            self.views = []
        self.views.append(view)
        self.last_seen = time.monotonic()
"#,
    );
}

#[test]
fn a_default_factory_stamps_each_record() {
    check(
        r#"
from datetime import datetime
from pydantic import BaseModel, Field

class Order(BaseModel):
    id: int
    loaded: datetime = Field(default_factory=datetime.utcnow)  #~ wall-clock-stamp warning
"#,
    );
}

#[test]
fn a_base_class_is_given_the_present() {
    check(
        r#"
from datetime import date

class Export:
    def __init__(self, day):
        self.day = day

    def save(self, df):
        df.to_csv(f"out/{self.day}.csv")

class Daily(Export):
    def __init__(self):
        super().__init__(date.today())  #~ wall-clock-stamp

class Nightly(Export):
    def __init__(self):
        Export.__init__(self, date.today())  #~ wall-clock-stamp
"#,
    );
}

#[test]
fn a_property_is_judged_where_it_is_read() {
    check(
        r#"
from datetime import date

class Job:
    @property
    def day(self):
        return date.today()

    def save(self, df):
        self.log.info("saving %s", self.day)  #~ cleared telemetry
        df.to_csv(f"out/{self.day}.csv")  #~ wall-clock-stamp
"#,
    );
}

#[test]
fn the_present_stands_in_for_a_missing_or_broken_time() {
    check(
        r#"
from datetime import datetime

def forward(raw, out):
    out.send(raw.get("at", datetime.now()))  #~ arrival-as-event-time
    out.send(parse(raw["at"]) if raw["at"] else datetime.now())  #~ arrival-as-event-time
    try:
        at = parse(raw["at"])
    except ValueError:
        at = datetime.now()  #~ arrival-as-event-time
    out.send(at)
"#,
    );
}

#[test]
fn only_the_entry_that_holds_the_present_carries_it() {
    check(
        r#"
import time

def run(out, rows):
    state = {"began": time.time(), "rows": rows}  #~ cleared telemetry
    out.send(state.get("rows"))
    log.info("began at %s", state["began"])
"#,
    );
}

#[test]
fn the_default_of_a_decorated_option_is_an_entry() {
    check(
        r#"
import click
from datetime import date, timedelta

def yesterday():
    return date.today() - timedelta(1)

@click.command()
@click.option("--day", default=yesterday())  #~ cleared entry
def main(day):
    frame.to_csv(f"out/{day}.csv")
"#,
    );
}

#[test]
fn a_pandas_query_names_the_cutoff_in_its_text() {
    check(
        r#"
import pandas as pd

def recent(orders):
    cutoff = pd.Timestamp.now() - pd.DateOffset(months=3)  #~ relative-date-filter
    return orders.query("placed > @cutoff")
"#,
    );
}

#[test]
fn a_row_is_data_although_it_passes_through_a_temporary_file() {
    check(
        r#"
import json
from datetime import datetime
def load(table, temp_file):
    temp_rows = [{"table": table, "imported_at": datetime.now()}]  #~ wall-clock-stamp warning
    json.dump(temp_rows, temp_file)
"#,
    );
}

#[test]
fn a_helper_that_stamps_its_frame_is_shown_at_its_callers() {
    let text = r#"
from pyspark.sql import functions as F
def with_load_date(frame):
    frame = frame.withColumn("load_date", F.current_date())
    return frame
def main(orders):
    with_load_date(orders).write.parquet("out")
"#;
    let report = crate::check::tests::report(&[("job.py", text)]);
    let lines: Vec<usize> = report.findings[0]
        .also
        .iter()
        .map(|it| it.start.line)
        .collect();
    assert_eq!(lines, [7]);
}

#[test]
fn a_start_that_a_nested_function_keeps_between_calls_is_a_reading() {
    check(
        r#"
from time import time
def saver(path):
    start = None
    def on_line(line):
        nonlocal start
        if start is None or time() - start >= 2:  #~ cleared pacing
            remember(path, line)
            start = time()
    return on_line
"#,
    );
}

#[test]
fn a_message_in_chinese_is_a_message() {
    check(
        r#"
from datetime import datetime
for table in TABLES:
    print(str(datetime.now()) + "开始执行任务")  #~ cleared telemetry
"#,
    );
}

#[test]
fn an_unknown_function_of_an_age_is_still_an_age() {
    check(
        r#"
from datetime import datetime
import units
def old(rows):
    return [row for row in rows if units.whole("days", datetime.now() - row.created_at) > 30]  #~ relative-date-filter
"#,
    );
}

#[test]
fn a_producer_that_flushes_what_it_just_sent_is_only_paced_by_its_sleep() {
    check(
        r#"
import time
def run(producer):
    while True:
        producer.send("views", generate())
        producer.flush()
        time.sleep(1)  #~ cleared pacing
"#,
    );
}

#[test]
fn a_stamped_column_that_the_watermark_is_declared_on_is_the_event_time() {
    check(
        r#"
from pyspark.sql import functions as F
def marked(views):
    return views.withColumn("seen", F.current_timestamp()).withWatermark("seen", "1 hour")  #~ arrival-as-event-time
"#,
    );
}

#[test]
fn arguments_reach_a_function_that_runs_later() {
    for start in [
        "pool.submit(copy, out, since)",
        "functools.partial(copy, since=since)(out)",
        "threading.Thread(target=copy, args=(out, since)).start()",
    ] {
        check(&format!(
            r#"
import csv, functools, threading
from datetime import date, timedelta
def copy(out, since):
    out.writerows(row for row in csv.DictReader(open("orders.csv")) if row["day"] > since)
def run(pool, out):
    since = date.today() - timedelta(days=30)  #~ relative-date-filter
    {start}
"#
        ));
    }
}

#[test]
fn a_column_is_named_after_the_rows_of_a_selection() {
    check(
        r#"
import datetime, pandas
orders = pandas.read_csv("orders.csv")
orders.loc[:, "loaded_at"] = datetime.date.today()  #~ wall-clock-stamp warning
orders.to_csv("out.csv")
"#,
    );
}

#[test]
fn a_pattern_in_a_constant_cuts_a_time_to_its_day() {
    check(
        r#"
import datetime, pandas
PATTERN = "%Y-%m-%d"
name = datetime.datetime.now().strftime(PATTERN)  #~ wall-clock-stamp
pandas.read_csv("orders.csv").to_csv(f"out/{name}.csv")
"#,
    );
}

#[test]
fn a_time_that_is_capped_at_the_present_is_not_missing() {
    let program = |test: &str, mark: &str| {
        format!(
            r#"
import csv, datetime, sys
for row in csv.DictReader(open("orders.csv")):
    at = row["at"]
    now = datetime.datetime.now()  #~ {mark}
    if {test}:
        at = now
    csv.writer(sys.stdout).writerow([row["id"], at])
"#
        )
    };
    check(&program("at > now", "wall-clock-stamp"));
    check(&program("not at", "arrival-as-event-time"));
}

#[test]
fn a_function_that_is_handed_to_a_library_may_be_given_records() {
    check(
        r#"
import datetime
from dagster import AssetSelection, asset
@asset
def stamped(orders):
    orders["loaded_at"] = datetime.datetime.now()  #~ wall-clock-stamp warning
    return orders
chosen = AssetSelection.assets(stamped)
"#,
    );
}

#[test]
fn values_that_are_printed_for_each_record_are_a_row() {
    check(
        r#"
import csv, datetime
print(__file__, datetime.date.today())  #~ cleared telemetry
for row in csv.DictReader(open("orders.csv")):
    print(row["id"], datetime.date.today())  #~ wall-clock-stamp
    print("read", row["id"], datetime.date.today())  #~ cleared telemetry
    print(datetime.datetime.now(), row["id"])  #~ cleared telemetry
"#,
    );
}

#[test]
fn a_template_may_be_filled_from_all_the_variables() {
    for filled in [
        r#""insert into t select * from raw where day = '{day}'".format(**locals())"#,
        r#""insert into t select * from raw where day = '%(day)s'" % locals()"#,
        "LOAD.format(**locals())",
    ] {
        let code = format!(
            r#"
import datetime, sqlite3
LOAD = "insert into t select * from raw where day = '{{day}}'"
def load():
    day = datetime.date.today()
    began = datetime.datetime.now()
    sqlite3.connect("shop.db").execute({filled})
"#
        );
        let findings = crate::check::tests::report(&[("job.py", &code)]).findings;
        let lines = Vec::from_iter(findings.iter().map(|it| it.place.start.line));
        assert_eq!(lines, [5], "{filled}");
    }
}

#[test]
fn a_temporary_file_s_name_may_name_a_lasting_one() {
    let program = |key: &str, mark: &str| {
        format!(
            r#"
import boto3, datetime, os, pandas
path = f"/tmp/orders_{{datetime.date.today()}}.csv"  #~ {mark}
pandas.read_csv("orders.csv").to_csv(path)
boto3.client("s3").upload_file(path, "lake", {key})
"#
        )
    };
    check(&program("os.path.basename(path)", "wall-clock-stamp"));
    check(&program("'orders.csv'", "cleared scratch"));
}

#[test]
fn a_dated_log_blocks_no_commit() {
    check(
        r#"
import csv, datetime
for row in csv.reader(open("orders.csv")):
    open(f"load_{datetime.date.today()}.log", "a").write(row[0])  #~ wall-clock-stamp warning
"#,
    );
}

#[test]
fn the_environment_can_set_a_field_of_settings() {
    check(
        r#"
import pandas
from datetime import date
from pydantic_settings import BaseSettings
class Options(BaseSettings):
    day: date = date.today()  #~ cleared entry
orders = pandas.read_csv("orders.csv")
orders[orders.day == Options().day].to_csv("out.csv")
"#,
    );
}
