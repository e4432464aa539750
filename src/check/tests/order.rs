//! The lints about the order of events, beyond the example of each model.

use super::{check_files, report};
use crate::catalog::Lint;

#[track_caller]
fn python(text: &str) {
    check_files(&[("job.py", text)]);
}

#[test]
fn the_subscriptions_fixture_is_reported_and_its_twin_is_clean() {
    let lints = |text| -> Vec<Lint> {
        let findings = report(&[("subscriptions.py", text)]).findings;
        findings.iter().map(|it| it.lint).collect()
    };
    let faulty = include_str!("../../../fixtures/subscriptions/subscriptions.py");
    let repaired = include_str!("../../../fixtures/subscriptions-repaired/subscriptions.py");
    assert_eq!(lints(faulty), [Lint::Upsert]);
    assert_eq!(lints(repaired), []);
}

#[test]
fn a_helper_shared_by_a_stream_and_a_batch_taints_only_the_stream() {
    python(
        r#"
def clean(frame):
    return frame.select("page", "at")
def live(spark):
    return clean(spark.readStream.load()).groupBy("page").count()  #~ missing-watermark warning
def nightly(spark):
    return clean(spark.read.load()).groupBy("page").count()
"#,
    );
}

#[test]
fn a_micro_batch_and_keys_that_are_out_of_sight_are_not_reported() {
    python(
        r#"
def mark(frame):
    return frame.withWatermark("at", "1 hour")
def save(batch, number):
    batch.dropDuplicates(["id"]).write.save()
def run(spark, keys):
    views = spark.readStream.load()
    views.writeStream.foreachBatch(save).start()
    views.transform(mark).dropDuplicates(["id", "at"])
    mark(views).dropDuplicates(keys)
    mark(views).dropDuplicates(["id"])  #~ missing-watermark warning
"#,
    );
}

#[test]
fn a_write_is_guarded_by_a_comparison_in_its_caller_or_by_a_time_in_its_key() {
    python(
        r#"
def put(store, event):
    store.hset(event.user, "seen", event.changed_at)
def apply(store, event):
    if event.changed_at >= int(store.hget(event.user, "seen")):
        put(store, event)
def append(store, event):
    store.hset(f"{event.user}:{event.changed_at}", "seen", event.changed_at)
def overwrite(store, event):
    store.hset(event.user, "seen", event.changed_at)  #~ unguarded-upsert warning
"#,
    );
}

#[test]
fn the_newest_rows_of_the_input_itself_are_no_cursor() {
    python(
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
    python(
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
    python(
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
    python(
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
    python(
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
fn a_builder_may_be_guarded_by_appended_sql_or_keep_the_jobs_own_progress() {
    let text = r#"
fn plans(insert: Insert) -> (Query, &'static str) {
    let query = insert.on_conflict(id).do_update().set(changed_at.eq(excluded(changed_at)));
    (query, "WHERE plans.changed_at <= EXCLUDED.changed_at")
}
fn save(insert: Insert) {
    insert.on_conflict(checkpoints::job).do_update().set(changed_at.eq(excluded(changed_at)));
}
fn advance(insert: Insert) {
    insert.on_conflict(job).do_update().set((last_processed.eq(line), changed_at.eq(time)));
}
fn all_but() {
    OnConflict::column(Column::Id).update_columns(Column::iter().filter(|it| !skip(it, Column::ChangedAt)));
}
fn members(insert: Insert) -> (Query, &'static str) {
    let query = insert.on_conflict(id).do_update().set(changed_at.eq(excluded(changed_at))); //~ unguarded-upsert warning
    (query, "RETURNING id")
}
"#;
    check_files(&[("lib.rs", text)]);
}

#[test]
fn an_entry_of_a_ledger_is_the_same_whenever_it_is_written() {
    let text = "
insert into fees values (?, ?) on conflict (tx_hash) do update set paid_at = excluded.paid_at;
insert into fees values (?, ?) on conflict (payer) do update set paid_at = excluded.paid_at; --~ unguarded-upsert warning
";
    check_files(&[("fees.sql", text)]);
}

#[test]
fn a_type_a_day_and_the_version_of_a_model_order_no_records() {
    python(
        r#"
def close(table, rows, end):
    table.merge(rows, "t.id = s.id").whenMatchedUpdate(set={"until": lit(end).cast("timestamp")})
def tally(store, event):
    store.hset(event.user, "day", event.day)
def put(store, key, scores):
    store.hset(key, "scores", scores)
def score(store, key, version):
    put(store, key, predict(version))
def keep(store, key, version):
    store.hset(key, "version", version)  #~ unguarded-upsert warning
"#,
    );
}

#[test]
fn a_time_is_seen_in_a_map_that_is_filled_later_but_not_in_a_setting() {
    let text = r#"
void save(Jedis store, Choice choice) {
    Map<String, String> fields = new HashMap<>();
    fields.put("at", choice.getChangedAt().toString());
    store.hset(choice.getUser(), fields); //~ unguarded-upsert warning
}
void describe(Jedis store, Choice choice, Settings config) {
    store.hset(choice.getUser(), "format", config.dateFormat);
}
"#;
    check_files(&[("Job.java", text)]);
}

#[test]
fn a_shared_merge_is_reported_for_the_caller_that_passes_raw_records() {
    python(
        r#"
def merge(table, rows):
    table.merge(rows, "t.id = s.id").whenMatchedUpdateAll()  #~ unguarded-upsert warning
def summarise(table, rows):
    merge(table, rows.groupBy("id").count())
def copy(table, rows):
    merge(table, rows.select("id", "changed_at"))
def load(table, spark):
    rows = spark.read.json("{{ logical_date | ds }}")
    table.merge(rows, "t.id = s.id").whenMatchedUpdateAll()
"#,
    );
}

#[test]
fn an_upsert_whose_time_of_change_is_the_clock_is_only_a_stamp() {
    python(
        r#"
import time
def own(cursor, key):
    cursor.execute("insert into t values (%s, %s) on conflict (id) do update set updated_at = excluded.updated_at",
        (key, time.time()))  #~ wall-clock-stamp warning
def given(cursor, key, now):
    cursor.execute("insert into t values (%s, %s) on conflict (id) do update set updated_at = excluded.updated_at",
        (key, now))
def theirs(cursor, row):
    loaded_at = time.time()  #~ wall-clock-stamp warning
    cursor.execute("insert into t values (%s, %s, %s) on conflict (id) do update set updated_at = excluded.updated_at",  #~ unguarded-upsert warning
        (row.id, row.updated_at, loaded_at))
"#,
    );
}

#[test]
fn a_refresh_may_keep_a_cache_but_a_merged_table_is_none() {
    python(
        r#"
def refresh_customers(table, rows):
    changes = rows.select("id", "changed_at")
    table.merge(changes, "t.id = s.id").whenMatchedUpdateAll()  #~ unguarded-upsert warning
def refresh_prices(store, event):
    store.hset(event.item, "seen", event.changed_at)
"#,
    );
}

#[test]
fn a_version_that_the_message_has_and_the_row_drops_counts() {
    python(
        r#"
from dataclasses import dataclass
@dataclass
class Change:
    member: str
    plan: str
    revision: int
def keep(store, change: Change):
    store.hset(change.member, "plan", change.plan)  #~ unguarded-upsert warning
def save(db, change: Change):
    db.execute("insert into plans values (%s, %s) on conflict (id) do update set plan = excluded.plan",  #~ unguarded-upsert warning
        (change.member, change.plan))
def save_newer(db, change: Change, held):
    if change.revision > held.revision:
        db.execute("insert into plans values (%s, %s) on conflict (id) do update set plan = excluded.plan",
            (change.member, change.plan))
"#,
    );
}

#[test]
fn a_time_in_an_envelope_is_lost_unless_it_is_sent() {
    python(
        r#"
from dataclasses import asdict, dataclass
from kafka import KafkaConsumer
@dataclass
class Envelope:
    body: bytes
    at: int
def run(producer):
    for message in KafkaConsumer("views"):
        envelope = Envelope(message.value, message.timestamp)
        producer.send("bodies", envelope.body)  #~ lost-event-time warning
        producer.send("whole", asdict(envelope))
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
fn a_plain_update_from_a_stream_needs_a_guard_too() {
    let text = r#"
import json
from kafka import KafkaConsumer
def changes(cursor):
    for message in KafkaConsumer("orders"):
        it = json.loads(message.value)
        cursor.execute("update orders set state = %s, changed_at = %s where id = %s", (it["state"], it["at"], it["id"]))  #~ unguarded-upsert warning
        cursor.execute("update orders set state = %s, changed_at = %s where id = %s and changed_at <= %s", (it["state"], it["at"], it["id"], it["at"]))
        cursor.execute("update orders set shipped_at = %s where id = %s", (it["at"], it["id"]))
def by_hand(cursor, it):
    cursor.execute("update orders set state = %s, changed_at = %s where id = %s", (it["state"], it["at"], it["id"]))
"#;
    check_files(&[("job.py", text)]);
}

#[test]
fn a_time_that_a_helper_takes_from_the_clock_is_never_older() {
    let text = r#"
class Stages {
    String stamp() { return java.time.Instant.now().toString(); }
    void save(java.sql.Connection db, Stage stage) {
        var own = db.prepareStatement("insert into stages (id, began_at) values (?, ?) on conflict (id) do update set began_at = excluded.began_at");
        own.setString(2, stamp());
        var given = db.prepareStatement("insert into stages (id, began_at) values (?, ?) on conflict (id) do update set began_at = excluded.began_at");
        given.setString(2, stage.beganAt);
    }
}
"#;
    let found = super::report(&[("Stages.java", text)]).findings;
    let upserts = found
        .iter()
        .filter(|it| it.lint == crate::catalog::Lint::Upsert);
    let starts = Vec::from_iter(upserts.map(|it| it.place.span.start as usize));
    assert_eq!(starts, [text.rfind("on conflict").unwrap()]);
}

#[test]
fn a_zone_is_reported_where_data_is_converted() {
    let helpers = r#"
from datetime import datetime
def parsed(text):
    return datetime.strptime(text, "%F")
"#;
    let job = r#"
from datetime import datetime
from helpers import parsed
def seconds(rows, out):
    for row in rows:
        out.send(parsed(row.day).timestamp())  #~ host-time-zone warning
def fetch(out, day):
    out.send(day.timestamp())
if __name__ == "__main__":
    fetch(queue, datetime(2024, 2, 2))
"#;
    check_files(&[("helpers.py", helpers), ("job.py", job)]);
}

#[test]
fn a_copy_of_a_whole_table_is_never_older() {
    let copy = |query: &str, mark: &str| {
        python(&format!(
            r#"
def copy(source, target, day):
    for row in source.execute("{query}", (day,)):
        target.execute("insert into copies values (%s, %s) on conflict (id) do update set changed_at = excluded.changed_at", row)  {mark}
"#
        ));
    };
    copy("select id, changed_at from members", "");
    copy(
        "select id, changed_at from changes where day = %s",
        "#~ unguarded-upsert warning",
    );
}

#[test]
fn a_cursor_of_the_database_is_no_mark() {
    python(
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

#[test]
fn a_zone_that_the_job_pins_in_another_file_holds_for_all_but_static_formats() {
    let days = r#"
import java.text.SimpleDateFormat;
import java.util.Date;
class Days {
    static final SimpleDateFormat HOUR = new SimpleDateFormat("HH"); //~ host-time-zone warning
    static String hour(long at) { return HOUR.format(new Date(at)); }
    static String day(long at) { return new SimpleDateFormat("yyyyMMdd").format(new Date(at)); }
}
"#;
    let job = r#"
import java.nio.file.*;
import java.util.TimeZone;
public class Job {
    public static void main(String[] args) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            long at = Long.parseLong(line);
            Files.writeString(Path.of(args[1]), line + Days.day(at) + Days.hour(at));
        }
    }
}
"#;
    check_files(&[("Days.java", days), ("Job.java", job)]);
}

#[test]
fn a_time_of_creation_or_one_that_the_source_has_compared_needs_no_guard() {
    let text = "
insert into notes values (?, ?) on conflict (id) do update set add_time = excluded.add_time;
insert into notes values (?, ?) on conflict (id) do update set edit_time = excluded.edit_time; --~ unguarded-upsert warning
merge into visits t using (select n.id, greatest(o.seen_at, n.seen_at) as seen_at from fresh n join visits o on n.id = o.id) s
on t.id = s.id when matched then update set seen_at = s.seen_at;
merge into visits t using (select id, greatest(came_at, left_at) as seen_at from fresh) s
on t.id = s.id when matched then update set seen_at = s.seen_at; --~ unguarded-upsert warning
";
    check_files(&[("notes.sql", text)]);
    python(
        r#"
import sqlalchemy
def save(session, event):
    session.merge(Order(id=event.id, status=event.status, order_time=event.order_time))
    session.merge(Stock(id=event.id, status=event.status, order_time=event.order_time))  #~ unguarded-upsert warning
"#,
    );
}

#[test]
fn a_heartbeat_is_never_older() {
    let upserts = |time: &str| {
        let text = format!(
            "fn beat(row: Row) {{
                insert_into(workers).values(row).on_conflict(name).do_update().set(seen_at.eq(excluded(seen_at)));
            }}
            fn run(event: Event) {{ beat(Row {{ seen_at: {time} }}); }}"
        );
        let found = report(&[("lib.rs", &text)]).findings;
        found.iter().filter(|it| it.lint == Lint::Upsert).count()
    };
    assert_eq!(upserts("chrono::Utc::now()"), 0);
    assert_eq!(upserts("event.at"), 1);
}

#[test]
fn a_zone_cancels_out_in_a_value_that_keeps_it() {
    let text = r#"
import java.text.SimpleDateFormat;
void save(Out out, Row row) {
    out.send(new java.sql.Timestamp(new SimpleDateFormat("yyyyMMdd").parse(row.day).getTime())); //~ host-time-zone note
    out.send(new SimpleDateFormat("yyyyMMdd").parse(row.day).getTime()); //~ host-time-zone warning
}
"#;
    check_files(&[("Job.java", text)]);
}

#[test]
fn a_dropped_version_is_seen_behind_a_prepared_statements_setters() {
    let writer = r#"import java.sql.*;
record Change(String id, String status, long sequence) {}
public class Writer {
  public void apply(Connection db, Change change) throws Exception {
    PreparedStatement it = db.prepareStatement("insert into orders (id, status) values (?, ?) on conflict (id) do update set status = excluded.status"); //~ unguarded-upsert warning
    it.setString(1, change.id());
    it.setString(2, change.status());
    it.executeUpdate();
  }
}"#;
    check_files(&[("Writer.java", writer)]);
}
