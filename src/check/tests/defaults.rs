//! A default is harmless if the job's user can replace it. Each case stands beside its twin.

use super::{check_files, check_python};

#[test]
fn a_default_that_every_caller_replaces_may_never_be_taken() {
    let job = |argument: &str, mark: &str| {
        check_python(&format!(
            r#"
import pandas as pd
def load(engine, ids=None):
    if ids is None:
        query = "select * from sales where sold > current_date - 7"  #~ relative-date-filter {mark}
    else:
        query = "select * from sales where id = any(%s)"
    pd.read_sql(query, engine).to_csv("out.csv")
load(ENGINE, {argument})
"#
        ))
    };
    job("[1, 2]", "warning");
    job("", "");
    job("None", "");
    job("SETTINGS.get('ids')", "");
}

#[test]
fn whoever_invokes_a_lambda_sets_its_day() {
    let handler = |holder: &str, mark: &str| {
        check_python(&format!(
            r#"
import pandas as pd
from datetime import date
def handler(event, context):
    for record in event["Records"]:
        day = {holder}.get("date", date.today())  #~ {mark}
        pd.read_csv(record["key"]).to_parquet(f"clean/{{day}}.parquet")
"#
        ))
    };
    handler("event", "cleared entry");
    handler("record", "arrival-as-event-time");
}

#[test]
fn a_default_that_no_constructor_call_replaces_cannot_be_set() {
    let job = |arguments: &str, mark: &str| {
        let text = format!(
            r#"import java.time.LocalDate
import org.apache.spark.sql.SparkSession
case class Conf(input: String, runDate: LocalDate = LocalDate.now) //~ {mark}
object Job {{
  def main(args: Array[String]): Unit = {{
    val conf = Conf({arguments})
    SparkSession.builder.getOrCreate().read.parquet(conf.input).where(s"day = '${{conf.runDate}}'").write.saveAsTable("daily")
  }}
}}"#
        );
        check_files(&[("Job.scala", &text)]);
    };
    job("args(0)", "relative-date-filter");
    job("args(0), LocalDate.parse(args(1))", "cleared entry");
}

#[test]
fn settings_that_are_spread_or_assigned_replace_a_default() {
    let job = |arguments: &str, mark: &str| {
        check_python(&format!(
            r#"
import pandas as pd
from datetime import date
def run(end=None):
    end = end or date.today()  #~ {mark}
    orders = pd.read_parquet("orders.parquet")
    orders[orders["day"] == end].to_csv("out.csv")
run({arguments})
"#
        ))
    };
    job("**vars(args)", "cleared entry");
    job("", "relative-date-filter");
    let class = |assignment: &str, mark: &str| {
        let text = format!(
            r#"import java.nio.file.*;
class Job {{
    static class Choice {{ String day = java.time.LocalDate.now().toString(); }} //~ {mark}
    public static void main(String[] args) throws Exception {{
        Choice choice = new Choice();
        {assignment}
        Files.readAllLines(Path.of("in/" + choice.day)).forEach(System.out::println);
    }}
}}"#
        );
        check_files(&[("Job.java", &text)]);
    };
    class(
        "if (args.length > 0) choice.day = args[0];",
        "cleared entry",
    );
    class("", "relative-date-filter");
}

#[test]
fn a_period_that_is_worked_out_only_when_none_is_given_is_a_default() {
    let job = |name: &str, given: &str, mark: &str| {
        check_python(&format!(
            r#"
import requests
from datetime import date, timedelta
def period():
    return date.today() - timedelta(days=3), "UTC"
def export({name}=None):
    start = None
    if not {name}:
        start, zone = period()  #~ {mark}
    requests.get(URL, params={{"start": start}})
def handler(event, context):
    export({given})
"#
        ))
    };
    job("start_date", "event.get('startDate')", "cleared entry");
    job("day", "event['detail']['day']", "cleared entry");
    job("day", "", "relative-date-filter");
    job("days", "event.get('days')", "relative-date-filter");
}

#[test]
fn a_subclass_of_a_librarys_parameter_can_be_set() {
    let task = |base: &str, mark: &str| {
        check_python(&format!(
            r#"
import luigi, pandas as pd
from datetime import date
class Workday({base}): pass
class Export(luigi.Task):
    day = Workday(default=date.today())  #~ {mark}
    def run(self):
        pd.read_csv("in.csv").assign(day=self.day).to_csv("out.csv")
"#
        ))
    };
    task("luigi.DateParameter", "cleared entry");
    task("object", "wall-clock-stamp");
}

#[test]
fn a_helpers_default_gives_way_to_a_setting() {
    let job = |given: &str, mark: &str| {
        check_python(&format!(
            r#"
import pandas as pd
from datetime import date, timedelta
def parse_or(text, default):
    try:
        return date.fromisoformat(text)
    except ValueError:
        return default
def main(args):
    start = parse_or({given}, date.today() - timedelta(7))  #~ {mark}
    orders = pd.read_parquet("orders.parquet")
    orders[orders["day"] > start].to_csv("out.csv")
"#
        ))
    };
    job("args.start", "cleared entry");
    job("''", "relative-date-filter");
}

#[test]
fn an_as_of_that_its_module_gives_can_be_set() {
    let job = |other_call: &str, mark: &str| {
        check_python(&format!(
            r#"
import pandas as pd
from datetime import date
def export(as_of=None):
    day = date.today() if as_of is None else as_of  #~ {mark}
    orders = pd.read_parquet("orders.parquet")
    orders[orders["day"] == day].to_csv("out.csv")
if __name__ == "__main__":
    export()
    {other_call}
"#
        ))
    };
    job("export(date(2024, 3, 1))", "cleared entry");
    job("", "relative-date-filter");
}

#[test]
fn a_constant_that_holds_the_day_gives_way_to_a_setting() {
    let job = |start: &str, mark: &str| {
        check_python(&format!(
            r#"
import pandas as pd
from datetime import date, timedelta
USUAL = date.today() - timedelta(2)  #~ {mark}
def main(args):
    orders = pd.read_parquet("orders.parquet")
    orders[orders["day"] > ({start})].to_csv("out.csv")
"#
        ))
    };
    job("args.start or USUAL", "cleared entry");
    job("USUAL", "relative-date-filter");
}

#[test]
fn two_times_that_come_from_one_argument_are_no_defaults_for_each_other() {
    let job = |other: &str, mark: &str| {
        check_python(&format!(
            r#"
import pandas as pd
from datetime import date, timedelta
def export(day, args):
    if args.is_weekly:
        start = {other}
    else:
        start = day
    orders = pd.read_parquet("orders.parquet")
    orders[orders["day"] >= start].to_csv("out.csv")
export(date.today(), ARGS)  #~ {mark}
"#
        ))
    };
    job("args.start", "cleared entry");
    job("day - args.length", "relative-date-filter");
}

/// Checks a script in which `choice` gives `day` its value.
#[track_caller]
fn check_day(choice: &str) {
    check_python(&format!(
        r#"
import argparse, os, pandas as pd
from datetime import date, timedelta
args = argparse.ArgumentParser().parse_args()
orders = pd.read_csv("orders.csv")
{choice}
orders[orders["day"] == day].to_csv("out.csv")
"#
    ));
}

#[test]
fn a_default_that_overrides_what_was_set_cannot_be_set() {
    let job = |test: &str, mark: &str| {
        check_day(&format!(
            "oldest = date.today() - timedelta(30)  #~ {mark}
day = args.start
if {test}:
    day = oldest"
        ))
    };
    job("not day", "cleared entry");
    job("day is None or args.latest", "cleared entry");
    job("not day or day > oldest", "cleared entry");
    job("not day or day < oldest", "relative-date-filter");
    job("day is None or oldest > day", "relative-date-filter");
    job("not day or (oldest - day).days > 0", "relative-date-filter");
    job("not day or orders.empty", "relative-date-filter");
}

#[test]
fn a_setting_that_is_taken_only_if_recent_replaces_no_default() {
    let job = |test: &str, mark: &str| {
        let oldest = format!("oldest = date.today() - timedelta(30)  #~ {mark}");
        check_day(&format!("{oldest}\nday = args.start if {test} else oldest"));
        check_day(&format!(
            "{oldest}\nday = oldest\nif {test}:\n    day = args.start"
        ));
    };
    job("args.start", "cleared entry");
    job("args.start and args.start > oldest", "relative-date-filter");
}

#[test]
fn a_key_that_a_literal_map_lacks_cannot_be_set() {
    let job = |filling: &str, mark: &str| {
        for lookup in ["get('day', date.today())", "get('day') or date.today()"] {
            check_day(&format!(
                "CONFIG = {{'bucket': 'raw'}}\n{filling}\nday = CONFIG.{lookup}  #~ {mark}"
            ))
        }
    };
    job("", "relative-date-filter");
    job("CONFIG['zone'] = args.zone", "relative-date-filter");
    job("CONFIG['day'] = args.day", "cleared entry");
    job("CONFIG.update(os.environ)", "cleared entry");
    job("fill(CONFIG)", "cleared entry");
}

#[test]
fn an_option_that_sets_a_length_replaces_no_default() {
    let job = |end: &str, mark: &str| {
        check_day(&format!(
            "if args.days:
    day = {end} - timedelta(days=args.days)
else:
    day = date.today() - timedelta(days=7)  #~ {mark}"
        ))
    };
    job("date.today()", "relative-date-filter");
    job("args.end", "cleared entry");
}

#[test]
fn another_function_may_fill_a_modules_map() {
    let job = |filling: &str, mark: &str| {
        check_python(&format!(
            r#"
import pandas as pd
from datetime import date
CONFIG = {{"bucket": "raw"}}
def configure(args):
    CONFIG["{filling}"] = args.value
def export():
    orders = pd.read_csv("orders.csv")
    day = CONFIG.get("day", date.today())  #~ {mark}
    orders[orders["day"] == day].to_csv("out.csv")
"#
        ))
    };
    job("zone", "relative-date-filter");
    job("day", "cleared entry");
}
