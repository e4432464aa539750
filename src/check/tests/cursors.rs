//! `event-time-cursor` in code, beyond the example of each model.

use super::{check_files, check_python};

#[test]
fn the_newest_rows_of_the_input_itself_are_no_cursor() {
    check_python(
        r#"
from pyspark.sql import functions as F
def recent(spark):
    orders = spark.table("orders")
    newest = orders.agg(F.max("placed_at")).first()[0]
    return orders.filter(F.col("placed_at") >= newest)
"#,
    );
}

#[test]
fn a_mark_is_known_by_its_key_or_by_the_query_that_gives_it() {
    check_python(
        r#"
import json
def fresh(rows):
    since = json.load(open("state.json"))["last_run"]
    return [it for it in rows if it["event_time"] > since]  #~ event-time-cursor warning
def resume(spark):
    newest = spark.table("copy").selectExpr("max(event_time)").first()[0]
    return spark.table("all").where(col("event_time") > newest)  #~ event-time-cursor warning
"#,
    );
}

#[test]
fn a_query_resumes_by_a_stored_mark_but_not_by_a_period_that_it_is_given() {
    check_python(
        r#"
import json
def resume(db):
    last_run = json.load(open("state.json"))["at"]
    db.execute("select * from orders where placed_at > %s", (last_run,))  #~ event-time-cursor warning
def period(db, start):
    db.execute("select * from orders where placed_at > %s", (start,))
def changes(db):
    last_run = json.load(open("state.json"))["at"]
    db.execute("select * from orders where loaded_at > %s", (last_run,))  #~ event-time-cursor warning
def overlapping(db):
    last_run = json.load(open("state.json"))["at"]
    db.execute("select * from orders where loaded_at > %s", (last_run - OVERLAP,))
    db.execute("select * from orders where placed_at > %s", (last_run - OVERLAP,))  #~ event-time-cursor note
"#,
    );
}

#[test]
fn a_fragment_does_not_resume_from_the_query_that_it_is_part_of() {
    check_python(
        r#"
def summary(db, start):
    period = f"placed_at >= '{start}'"
    db.execute(f"select max(placed_at) from orders where {period}")
def resume(db):
    db.execute("select max(placed_at) from copies")
    newest = db.fetchone()[0]
    period = f"placed_at >= '{newest}'"  #~ event-time-cursor warning
    db.execute(f"select * from orders where {period}")
"#,
    );
}

#[test]
fn an_endless_poller_loses_late_rows_but_paging_does_not() {
    check_python(
        r#"
def poll(db, out):
    since = 0
    while True:
        for row in db.execute("select * from orders where placed_at > ?", (since,)):  #~ event-time-cursor warning
            out.send(row)
            since = row["placed_at"]
def pages(db, out):
    since = 0
    while True:
        rows = db.execute("select * from orders where placed_at > ? limit 9", (since,))
        if not rows:
            break
        since = rows[-1]["placed_at"]
"#,
    );
}

#[test]
fn a_cursor_keeps_what_is_later_than_the_newest_row_or_a_stored_mark() {
    let text = r#"
import json
import pandas as pd
def later(out):
    newest = pd.read_parquet("done")["placed_at"].max()
    orders = pd.read_parquet("orders")
    out.send(orders[orders["placed_at"] > newest])  #~ event-time-cursor warning
    out.send(orders[orders["placed_at"] <= newest])
def first_row(source, target):
    target.execute("select placed_at from copies order by placed_at desc limit 1")
    newest = target.fetchone()[0]
    source.execute("select * from orders where placed_at > %s", (newest,))  #~ event-time-cursor warning
def stored(rows):
    state = json.load(open("state.json"))
    for row in rows:
        if row["placed_at"] <= state["last_seen"]:  #~ event-time-cursor warning
            continue
        yield row
"#;
    check_files(&[("job.py", text)]);
}

#[test]
fn a_cursor_of_the_database_is_no_mark() {
    check_python(
        r#"
import json, sqlite3
def export(day):
    cursor = sqlite3.connect(json.load(open("settings.json"))["path"]).cursor()
    send(cursor.execute("select * from orders where placed_at > ?", (day_of(cursor),)))
def resume(db):
    cursor = json.load(open("state.json"))["at"]
    send(db.execute("select * from orders where placed_at > ?", (cursor,)))  #~ event-time-cursor warning
"#,
    );
}
