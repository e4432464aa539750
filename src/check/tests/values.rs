//! Ways in which a value is made, kept or handed on, and that must not hide what it is.

use super::{check, check_files, check_python, report};

#[test]
fn a_call_of_the_base_method_is_no_call_of_the_override() {
    check_python(
        r#"
from datetime import date
class Step:
    def apply(self, rows):
        return rows
class Stamp(Step):
    def apply(self, rows):
        return [dict(it, day=date.today()) for it in super().apply(rows)]  #~ wall-clock-stamp
"#,
    );
}

#[test]
fn settings_that_are_only_made_bare_cannot_be_set() {
    let text = r#"
import java.time.LocalDate
case class Conf(day: LocalDate = LocalDate.now().minusDays(1)) //~ MARK
object Job {
  def main(args: Array[String]): Unit = {
    val conf = MADE
    org.apache.spark.sql.SparkSession.builder.getOrCreate().sql(s"select * from t where dt = '${conf.day}'").write.parquet("/out")
  }
}"#;
    let with = |made, mark| {
        check_files(&[(
            "Job.scala",
            &text.replace("MADE", made).replace("MARK", mark),
        )])
    };
    with("Conf()", "relative-date-filter");
    with("parser.parse(args, Conf()).get", "cleared entry");
}

#[test]
fn a_flag_from_the_hour_is_a_stamp() {
    check_python(
        r#"
from datetime import datetime
def export(out, rows):
    for row in rows:
        out.writerow({"id": row.id, "night": datetime.now().hour < 6})  #~ wall-clock-stamp
"#,
    );
}

#[test]
fn an_engines_filter_selects_by_its_answer() {
    check_files(&[(
        "Fresh.java",
        r#"
import java.time.*;
import org.apache.flink.api.common.functions.FilterFunction;
class Fresh implements FilterFunction<Event> {
    public boolean filter(Event event) {
        return Duration.between(event.time, Instant.now()).toHours() < 24; //~ relative-date-filter
    }
}"#,
    )]);
}

#[test]
fn a_converted_column_is_still_the_records_time_and_a_year_is_no_length() {
    check_python(
        r#"
import pandas as pd
from datetime import date
rows = pd.read_csv("in.csv")
rows["order_ts"] = pd.to_datetime(rows["order_ts"]).fillna(pd.Timestamp.now())  #~ arrival-as-event-time
rows["age"] = date.today().year - rows.birth_year  #~ wall-clock-stamp
rows.to_parquet("out.parquet")
"#,
    );
}

#[test]
fn a_mark_that_is_loaded_by_its_key_makes_a_cursor() {
    check_python(
        r#"
import pandas as pd
from airflow.models import Variable
def sync(engine):
    since = Variable.get("tickets_last_run")
    rows = pd.read_sql("select * from tickets where created_at > %(s)s", engine, params={"s": since})  #~ event-time-cursor warning
    rows.to_sql("copy", engine)
"#,
    );
}

#[test]
fn a_negated_variable_goes_back() {
    let model = "select * from {{ ref('t') }} where at >= dateadd(day, {{ -1 * var('days', 3) }}, current_date)";
    let found = report(&[("model.sql", model)]).findings;
    assert!(found[0].message.contains("minus"), "{}", found[0].message);
}

#[test]
fn a_comprehension_over_the_days_until_today_is_a_loop_over_them() {
    check_python(
        r#"
from datetime import date, timedelta
def download(bucket):
    first = date(2018, 7, 27)
    last = date.today()  #~ relative-date-filter warning
    for day in [first + timedelta(days=n) for n in range(0, (last - first).days + 1)]:
        bucket.download(day)
"#,
    );
}

#[test]
fn an_unknown_method_may_save_the_object_that_holds_the_time() {
    check_python(
        r#"
from datetime import datetime
from astropy.io import fits
def export(rows):
    image = fits.PrimaryHDU(rows)
    image.header["DATE"] = datetime.now()  #~ wall-clock-stamp warning
    image.writeto("out.fits")
"#,
    );
}

#[test]
fn a_time_is_no_default_for_its_own_parsed_form() {
    check_python(
        r#"
import dateutil.parser
from datetime import datetime
def to_time(as_of):
    return as_of if isinstance(as_of, datetime) else dateutil.parser.isoparse(as_of)
def export(rows, out):
    for row in rows:
        out.send({"id": row.id, "event_time": to_time(datetime.now())})  #~ arrival-as-event-time
"#,
    );
}

#[test]
fn a_field_that_is_copied_under_its_own_name_is_not_overwritten() {
    check(
        r#"
        struct Period { day: NaiveDate }
        fn period() -> Period { Period { day: Utc::now().date_naive() } } //~ wall-clock-stamp
        #[derive(Serialize)]
        struct Row { id: u32, day: NaiveDate }
        pub fn export(orders: Vec<Order>, out: Out) {
            let usual = period();
            for order in orders { out.send(Row { id: order.id, day: usual.day }); }
        }
    "#,
    );
}

#[test]
fn a_typed_variable_of_a_procedure_carries_its_first_value() {
    let text = "create procedure p() language plpgsql as $$
declare
    began timestamp := clock_timestamp();
    first_day date default current_date - 30; --~ relative-date-filter
    last_day constant date = current_date - 7; --~ relative-date-filter
begin
    insert into month select * from orders where day > first_day;
    insert into week select * from orders where day > last_day;
    raise notice 'began at %', began;
end $$;";
    check_files(&[("job.sql", text)]);
}

#[test]
fn a_table_on_a_cluster_keeps_its_columns() {
    let text = "create table events on cluster '{cluster}' (
    id UInt64,
    loaded DateTime default now() --~ wall-clock-stamp
) engine = MergeTree partition by toDate(loaded) order by id;
insert into events (id) select id from raw";
    check_files(&[("job.sql", text)]);
}

#[test]
fn a_column_that_is_named_before_its_value_is_no_comparison() {
    let select = |item: &str, mark: &str| {
        let text = format!("insert into staged select id, {item} from orders --~ {mark}");
        check_files(&[("job.sql", &text)]);
    };
    select("loaded_at = getdate()", "wall-clock-stamp warning");
    select("loaded_at = current_date as is_new", "wall-clock-stamp");
}

#[test]
fn a_builder_keeps_what_a_statement_gives_it() {
    let text = "
import com.acme.Message;
import java.util.Date;
public class Sender {
    public void send(List<Row> rows, Client client) {
        for (Row row : rows) {
            var message = Message.builder(row.id());
            message.timestamp(row.at() == null ? new Date() : row.at()); //~ arrival-as-event-time
            client.send(message);
        }
    }
}";
    check_files(&[("Sender.java", text)]);
}

#[test]
fn a_format_in_an_f_string_cuts_a_moment_to_its_day() {
    let name = |pattern: &str, mark: &str| {
        check_python(&format!(
            r#"
from datetime import datetime
def export(orders):
    orders.to_csv(f"out/{{datetime.now():{pattern}}}.csv")  #~ wall-clock-stamp {mark}
"#
        ))
    };
    name("%Y-%m-%d", "");
    name("%Y-%m-%d_%H%M%S", "warning");
    check_python(
        r#"
from datetime import datetime
def export(orders):
    orders.to_csv("out/{:%Y%m%d}.csv".format(datetime.now()))  #~ wall-clock-stamp
"#,
    );
}

#[test]
fn to_keep_what_ends_after_the_present_drops_a_replays_records() {
    let text = r#"
import csv, sys
from datetime import datetime
out = csv.writer(sys.stdout)
for row in csv.DictReader(open("subscriptions.csv")):
    if datetime.fromisoformat(row["ends_at"]) > datetime.now():  #~ relative-date-filter
        out.writerow(row.values())
"#;
    check_files(&[("token_sales.py", text)]);
}

#[test]
fn a_variable_that_is_read_from_a_row_is_no_setting() {
    let age = |start: &str, mark: &str| {
        let text = format!(
            "create procedure age {start}
insert into ages select id, datediff(day, opened, isnull(@closed, getdate())) as days from tickets --~ {mark}"
        );
        check_files(&[("job.sql", &text)]);
    };
    age("@closed date as", "cleared entry");
    age(
        "as declare @closed date select @closed = closed from tickets",
        "wall-clock-stamp",
    );
}

#[test]
fn a_temporary_name_lasts_when_a_command_copies_its_file_into_a_folder() {
    let upload = |command: &str, mark: &str| {
        check_python(&format!(
            r#"
import subprocess
from datetime import date
def export(orders):
    path = f"/tmp/orders_{{date.today()}}.csv"  #~ {mark}
    orders.to_csv(path)
    subprocess.run({command})
"#
        ))
    };
    let kept = "wall-clock-stamp";
    upload("f'aws s3 cp {path} s3://lake/orders/', shell=True", kept);
    upload("['aws', 's3', 'cp', path, 's3://lake/orders/']", kept);
    upload(
        "['aws', 's3', 'cp', path, 's3://lake/orders.csv']",
        "cleared scratch",
    );
}

#[test]
fn a_routine_that_executes_a_string_may_change_a_table() {
    let routine = |last: &str, mark: &str| {
        let text = format!(
            "create function f() returns int language plpgsql as $$ begin
    select max(id) into newest from orders where day = current_date - 1; --~ relative-date-filter {mark}
    {last};
end $$;"
        );
        check_files(&[("job.sql", &text)]);
    };
    routine("return newest", "warning");
    routine("execute prefix || newest", "");
}

#[test]
fn a_test_of_another_field_or_a_conversion_makes_no_stand_in() {
    let job = |tested: &str, mark: &str| {
        check_python(&format!(
            r#"
import csv
from datetime import date
class Job:
    def run(self, out):
        for row in csv.DictReader(open("in.csv")):
            if self.{tested} is None:
                self.sale["day"] = date.today()  #~ {mark}
            out.send(row, self.sale)
"#
        ))
    };
    job("paused", "wall-clock-stamp");
    job("sale['day']", "arrival-as-event-time");
    let helper = |value: &str, mark: &str| {
        check_python(&format!(
            r#"
import csv
from datetime import date
def save(out, row, day):
    if not isinstance(day, str):
        day = day.isoformat()
    out.send(row, day)
def load(out):
    for row in csv.DictReader(open("in.csv")):
        save(out, row, row["day"])
        save(out, row, {value})  #~ {mark}
"#
        ))
    };
    helper("date.today()", "wall-clock-stamp");
    helper("row['day'] or date.today()", "arrival-as-event-time");
}

#[test]
fn an_end_that_only_lets_more_in_is_an_upper_bound() {
    let query = |sign: &str, mark: &str| {
        let text = format!(
            "insert into staffed select id from offices
             where coalesce(closed_on, now() + interval '1 year') {sign} audited_on --~ relative-date-filter {mark}"
        );
        check_files(&[("job.sql", &text)]);
    };
    query(">", "warning");
    query("<", "");
    let walk = |test: &str, step: &str, mark: &str| {
        check_python(&format!(
            r#"
import pandas as pd
from datetime import date, timedelta
def load(state):
    day = pd.read_csv("state.csv")["day"].max()
    end = date.today() - timedelta(1)  #~ relative-date-filter {mark}
    while day {test} end:
        pd.read_csv(f"in/{{day}}.csv").to_parquet(f"out/{{day}}.parquet")
        day {step} timedelta(1)
"#
        ))
    };
    walk("<=", "+=", "warning");
    walk(">=", "-=", "");
}

#[test]
fn a_calendar_whose_fields_are_all_set_is_no_reading() {
    let job = |set: &str, mark: &str| {
        let text = format!(
            r#"import java.util.Calendar
import org.apache.spark.sql.SparkSession
object Job {{
  def main(args: Array[String]): Unit = {{
    val calendar = Calendar.getInstance() //~ {mark}
    {set}
    spark.read.parquet("in").where(s"day = '${{format.format(calendar.getTime)}}'").write.saveAsTable("hourly")
  }}
}}"#
        );
        check_files(&[("Job.scala", &text)]);
    };
    let fault = "relative-date-filter warning";
    job("calendar.set(2024, 2, 1, 6, 0)", "cleared unused");
    job("calendar.set(2024, 2, 1)", fault);
    job("calendar.set(calendar.get(1), 2, 1, 6, 0)", fault);
    job("if (isFirst) { calendar.set(2024, 2, 1, 6, 0) }", fault);
}

#[test]
fn a_change_to_one_key_of_a_map_leaves_the_others_alone() {
    let job = |key: &str, mark: &str| {
        check_python(&format!(
            r#"
import csv
from datetime import date, timedelta
def load(out):
    known = {{}}
    dates = known.setdefault("dates", {{}})
    dates.setdefault("start", date.today() - timedelta(7))  #~ {mark}
    for row in csv.DictReader(open("in.csv")):
        if row["day"] > known["{key}"]["start"]:
            out.send(row)
"#
        ))
    };
    job("contract", "cleared unused");
    job("dates", "relative-date-filter");
}

#[test]
fn only_a_year_completes_a_records_date() {
    let job = |first: &str, mark: &str| {
        check_python(&format!(
            r#"
import csv
from datetime import date
def load(out):
    day = date.today()  #~ {mark}
    for month, count in csv.reader(open("in.csv")):
        out.send(count, to_time({first}, month, 1))
"#
        ))
    };
    job("day", "wall-clock-stamp");
    job("day.year", "arrival-as-event-time");
}

#[test]
fn a_year_that_is_set_in_place_still_stands_in() {
    check_python(
        r#"
import csv
from datetime import datetime
def load(out):
    for row in csv.DictReader(open("in.csv")):
        at = datetime.strptime(row["at"], "%b %d")
        if at.year == 1900:
            at = at.replace(year=datetime.now().year)  #~ arrival-as-event-time
        out.send(row, at)
"#,
    );
}
