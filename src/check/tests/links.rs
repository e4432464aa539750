//! Code that is written as a fault is, and the fact that shows one of its three links to be missing.

use super::{check, check_files, check_python};
use crate::limits::SMALL_PROJECT;

fn in_large_project(files: &[(&str, &str)]) {
    let names = Vec::from_iter((0..SMALL_PROJECT).map(|it| format!("m{it}.py")));
    let others = names.iter().map(|it| (it.as_str(), "pass"));
    check_files(&Vec::from_iter(others.chain(files.iter().copied())));
}

#[test]
fn a_dump_of_a_database_is_rightly_named_for_today() {
    let job = |program: &str, level: &str| {
        format!(
            r#"
from datetime import date
from airflow.operators.bash import BashOperator
BashOperator(task_id="copy", bash_command=f"{program} shop > {{date.today()}}.sql")  #~ wall-clock-stamp {level}
"#
        )
    };
    check_python(&job("pg_dump", "note"));
    check_python(&job("export-orders", ""));
}

#[test]
fn a_filter_that_a_backfill_switches_off_is_a_warning() {
    check_python(
        r#"
from datetime import date
def negated(rows, backfill):
    if not backfill:
        return [row for row in rows if row.day == date.today()]  #~ relative-date-filter warning
    return rows
def returning(rows, options):
    if options.backfill:
        return rows
    return [row for row in rows if row.day == date.today()]  #~ relative-date-filter warning
def within(rows, backfill):
    if backfill:
        return [row for row in rows if row.day == date.today()]  #~ relative-date-filter
    return rows
"#,
    );
}

#[test]
fn a_default_that_every_caller_replaces_is_never_taken() {
    let job = |arguments: &str, mark: &str| {
        format!(
            r#"
import csv, time
def send(out, row, at=time.time()):  #~ {mark}
    out.send(row, at)
def load(out):
    for row in csv.DictReader(open("rows.csv")):
        send(out, row, row["at"])
        send({arguments})
"#
        )
    };
    check_python(&job("out, row, row['end']", "cleared unused"));
    check_python(&job("out, row", "arrival-as-event-time"));
}

#[test]
fn a_method_whose_name_nothing_spells_has_no_caller() {
    let job = r#"
import csv, time
class Client:
    def __init__(self, out):
        self.out = out
    def add(self, row):
        self.out.send(row["id"], row.get("at", time.time()))  #~ arrival-as-event-time
    def add_each(self, rows):
        for row in rows:
            self.out.send(row["id"], row.get("at", time.time()))  #~ arrival-as-event-time warning
if __name__ == "__main__":
    client = Client(None)
    for line in csv.DictReader(open("rows.csv")):
        client.add(line)
"#;
    in_large_project(&[("job.py", job)]);
}

#[test]
fn a_trigger_function_on_no_table_fills_no_row() {
    let function = |mark: &str| {
        format!(
            "create function touch() returns trigger as $$ begin
                new.updated_at := now(); --~ wall-clock-stamp {mark}
                return new; end $$ language plpgsql;"
        )
    };
    let trigger = "create trigger t before update on orders for each row execute function touch();";
    check_files(&[("schema.sql", &function("note"))]);
    check_files(&[("schema.sql", &(function("warning") + trigger))]);
}

#[test]
fn the_dates_of_a_snapshot_are_load_times_until_a_model_goes_by_them() {
    let in_sql = "{% snapshot tiers %}{{ config(strategy='check') }} --~ wall-clock-stamp LEVEL
        select * from raw {% endsnapshot %}";
    let in_yaml =
        "snapshots:\n  - name: tiers\n    config:\n      strategy: check #~ wall-clock-stamp LEVEL";
    let current = "select * from {{ ref('tiers') }} where dbt_valid_to is null";
    let joined = "select * from orders o join {{ ref('tiers') }} t on o.at >= t.dbt_valid_from";
    for (path, snapshot) in [("snapshots/a.sql", in_sql), ("snapshots/a.yml", in_yaml)] {
        for (model, level) in [(current, "warning"), (joined, "")] {
            let snapshot = snapshot.replace("LEVEL", level);
            check_files(&[(path, &snapshot), ("models/sales.sql", model)]);
        }
    }
}

#[test]
fn a_large_program_may_print_only_to_tell_a_person() {
    let job = r#"
import csv, json
from datetime import date
if __name__ == "__main__":
    for row in csv.DictReader(open("rows.csv")):
        print(json.dumps({"id": row["id"], "day": str(date.today())}))  #~ wall-clock-stamp LEVEL
"#;
    check_python(&job.replace("LEVEL", ""));
    in_large_project(&[("job.py", &job.replace("LEVEL", "warning"))]);
}

#[test]
fn a_folder_for_the_day_is_a_partition_whatever_the_file_is_called() {
    check_python(
        r#"
import pandas as pd
from datetime import datetime
def export():
    rows = pd.read_csv("rows.csv")
    path = datetime.now().strftime("out/%Y/%m/%d/%H%M.csv")  #~ wall-clock-stamp
    rows.to_csv(path)
    path = datetime.now().strftime("out/%Y%m%d%H%M.csv")  #~ wall-clock-stamp warning
    rows.to_csv(path)
"#,
    );
}

#[test]
fn a_loop_that_skips_the_young_and_removes_the_rest_expires() {
    check_python(
        r#"
from datetime import datetime, timedelta
def remove(store, name):
    store.delete_object(name)
def tidy(store):
    for name, modified in store.files():
        if datetime.now() - modified < timedelta(days=14):  #~ wall-clock-expiry warning
            continue
        remove(store, name)
"#,
    );
}

#[test]
fn the_expiry_of_a_token_removes_nothing() {
    check_python(
        r#"
from datetime import datetime, timedelta
import requests
class Api:
    def log_in(self):
        self._token = requests.post("https://example.invalid/login").json()["token"]
        self._expires_at = datetime.now() + timedelta(minutes=30)  #~ cleared auth
    def renew_token(self):
        if self._expires_at <= datetime.now():  #~ cleared auth
            self.log_in()
            self.on_renewal(self._token, self.expires_at())
"#,
    );
}

#[test]
fn a_helpers_answer_about_a_row_is_no_test_for_a_missing_time() {
    check_python(
        r#"
import csv, os, time
def is_same(old, new):
    return old["id"] == new["id"]
def load(out, old):
    for row in csv.DictReader(open(os.environ["ROWS"])):
        if not is_same(old, row):
            row["modified"] = time.time()  #~ wall-clock-stamp warning
            out.send(row)
"#,
    );
}

#[test]
fn a_value_that_is_set_in_a_row_meets_the_other_columns() {
    check(
        r#"
        use sea_orm::Set;
        pub fn store(order: Order, db: &Db) {
            orders::ActiveModel {
                id: Set(order.id),
                timestamp: Set(chrono::Utc::now()), //~ wall-clock-stamp
            }.insert(db);
        }
    "#,
    );
}

#[test]
fn a_crate_that_a_module_hands_on_is_still_that_crate() {
    check(
        r#"
        pub mod shared { pub extern crate chrono; }
        pub mod load {
            use super::shared::chrono;
            pub fn store(order: Order, out: Out) {
                out.send(order.id, chrono::Utc::now().date_naive()); //~ wall-clock-stamp
            }
        }
    "#,
    );
}

#[test]
fn a_throttle_drops_the_record_that_its_round_has_parsed() {
    check_python(
        r#"
import json, sys, time
last = {}
for line in sys.stdin:
    event = json.loads(line)
    if time.monotonic() - last.get(event["device"], 0) < 5:  #~ wall-clock-rate
        continue
    last[event["device"]] = time.monotonic()
    print(json.dumps(event))
"#,
    );
}

#[test]
fn a_cooldown_may_look_its_last_time_up_first() {
    let job = r#"
import java.util.*;
import org.apache.kafka.clients.consumer.*;
public class Alerts {
    Map<String, Long> fired = new HashMap<>();
    void run(KafkaConsumer<String, String> consumer, Out out) {
        for (ConsumerRecord<String, String> record : consumer.poll(100)) {
            Long last = fired.get(record.key());
            if (last != null && System.currentTimeMillis() - last < 60000) continue; //~ wall-clock-rate
            fired.put(record.key(), System.currentTimeMillis());
            out.send(record.value());
        }
    }
}"#;
    check_files(&[("Alerts.java", job)]);
}

#[test]
fn a_program_that_launches_an_engine_is_no_mere_tool() {
    let job = |program: &str, level: &str| {
        format!(
            r#"
import java.time.LocalDate;
public class Launch {{
    public static void main(String[] arguments) throws Exception {{
        new ProcessBuilder("{program}", "--since", "" + LocalDate.now().minusDays(1)).start(); //~ relative-date-filter {level}
    }}
}}"#
        )
    };
    check_files(&[("Launch.java", &job("spark-submit", ""))]);
    check_files(&[("Launch.java", &job("git", "note"))]);
}

#[test]
fn a_moment_in_a_large_program_is_an_error_as_the_time_of_a_record() {
    let job = r#"
import csv, json
from datetime import datetime
if __name__ == "__main__":
    for row in csv.DictReader(open("rows.csv")):
        json.dump({"id": row["id"], "end_time": datetime.now()}, open("a.json", "w"))  #~ wall-clock-stamp note
        json.dump({"id": row["id"], "timestamp": datetime.now()}, open("b.json", "w"))  #~ wall-clock-stamp warning
        json.dump({"id": row["id"], "event_time": datetime.now()}, open("c.json", "w"))  #~ arrival-as-event-time
"#;
    in_large_project(&[("job.py", job)]);
}

#[test]
fn the_default_of_an_empty_tables_extreme_may_meet_no_row() {
    let text = "
create table span as select coalesce(min(day), current_date - 30) as first_day from ledger; --~ wall-clock-stamp warning
create table spans as select account, coalesce(max(day), current_date) as last_day from ledger group by account; --~ wall-clock-stamp";
    check_files(&[("spans.sql", text)]);
}

#[test]
fn a_bare_query_of_a_large_project_is_a_job_once_code_names_it() {
    let query = "select * from issues where day > current_date - 7 --~ relative-date-filter";
    let job = "import pandas as pd\npd.read_sql(open('loaded.hql').read(), db).to_csv('a.csv')";
    in_large_project(&[
        ("panel.hql", &format!("{query} warning")),
        ("loaded.hql", query),
        ("job.py", job),
    ]);
}

#[test]
fn a_column_of_a_frame_does_not_bound_a_query_of_that_frame() {
    check_python(
        r#"
import pandas as pd
rows = pd.read_parquet("orders.parquet")
rows["age"] = (pd.Timestamp.now() - rows["placed_at"]).dt.days  #~ wall-clock-stamp
rows = rows.query("amount > @least")
rows.to_parquet("out.parquet")
"#,
    );
}

#[test]
fn a_slice_from_a_cutoff_selects_rows() {
    check_files(&[(
        "job.py",
        r#"
import pandas as pd
def recent(prices, start=pd.Timestamp.today() - pd.Timedelta(days=91)):  #~ relative-date-filter
    return prices.loc[start:]
if __name__ == "__main__":
    recent(pd.read_csv("in.csv")).to_csv("out.csv")
"#,
    )]);
}

#[test]
fn rows_that_go_to_a_namesake_of_a_conversion_are_not_unused() {
    check_files(&[(
        "job.py",
        r#"
import csv, datetime, portal
if __name__ == "__main__":
    rows = list(csv.DictReader(open("in.csv")))
    for row in rows:
        row["day"] = datetime.date.today()  #~ wall-clock-stamp warning
    portal.Client().replace("signals", rows)
"#,
    )]);
}

#[test]
fn settings_that_are_merged_are_written_nowhere() {
    check_python(
        r#"
import datetime
def main(config):
    options = {"day": datetime.date.today()}  #~ cleared unused
    options.update(config)
"#,
    );
}

#[test]
fn a_row_that_inserts_itself_is_output() {
    check_files(&[(
        "lib.rs",
        r#"
        pub struct Sale { id: u64, day: NaiveDate }
        pub async fn save(conn: &Database, id: u64) {
            let sale = Sale { id, day: chrono::Utc::now().date_naive() }; //~ wall-clock-stamp
            let active: ActiveSale = sale.into();
            active.insert(conn).await;
        }
        "#,
    )]);
}

#[test]
fn a_default_for_a_commands_option_is_an_entry_through_helpers() {
    check_python(
        r#"
import time, click, pandas as pd
def folder_of(date):
    if not date:
        date = time.strftime("%Y/%m/%d", time.gmtime(time.time() - 86400))  #~ cleared entry
        return date
    return "%s/%s" % (date[:4], date[4:])
def run(date):
    pd.read_csv(f"in/{folder_of(date)}").to_csv("out.csv")
@click.command()
@click.option("--date")
def main(date):
    run(date)
if __name__ == "__main__":
    main()
"#,
    );
}

#[test]
fn a_change_to_a_loaded_row_is_not_unused() {
    check_python(
        r#"
import sqlalchemy, datetime
def populate(session, year, total):
    record = session.query(Totals).filter_by(year=year).first()
    record.total = total
    record.day = datetime.date.today()  #~ wall-clock-stamp warning
"#,
    );
}
