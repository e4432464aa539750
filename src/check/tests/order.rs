//! The lints about the order of events, beyond the example of each model.

use super::{check_files, check_python, report};
use crate::catalog::Lint;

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
    check_python(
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
    check_python(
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
    check_python(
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
    check_python(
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
    check_python(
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
    check_python(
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
    check_python(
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
    check_python(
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
    check_python(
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
fn a_copy_of_a_whole_table_is_never_older() {
    let copy = |query: &str, mark: &str| {
        check_python(&format!(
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
    check_python(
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

#[test]
fn only_a_clock_that_fills_a_column_of_time_excuses_an_upsert() {
    let code = |first: &str, mark: &str| {
        format!(
            r#"
import datetime, django, time
def save(plans):
    {first}
    Plan.objects.bulk_create(plans, update_conflicts=True, unique_fields=["id"], update_fields=["sent_at"]){mark}
"#
        )
    };
    let unrelated = code("began = time.monotonic()", "  #~ unguarded-upsert warning");
    check_files(&[("job.py", &unrelated)]);
    let stamped = code(
        "for plan in plans: plan.sent_at = datetime.datetime.now()",
        "",
    );
    let findings = report(&[("job.py", &stamped)]).findings;
    assert!(findings.iter().all(|it| it.lint != Lint::Upsert));
}
