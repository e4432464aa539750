//! Ways in which a value is made, kept or handed on, and that must not hide what it is.

use super::{check_files, check_python, report};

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
