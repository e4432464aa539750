//! Python: the text of the repairs.

use crate::support::{Job, assert_has};

pub const RECENT: &str = "from datetime import date, timedelta


def recent(orders):
    start = date.today() - timedelta(days=30)
    return [order for order in orders if order.placed_on > start]
";

pub const MAIN: &str = "import json
from rules import recent


def main():
    print(json.dumps(recent(json.load(open('orders.json')))))


if __name__ == '__main__':
    main()
";

pub const STAMP: &str = "class Step:
    pass
class Stamp(Step):
    def __init__(self):
        super().__init__()
        self.day = date.today()
    def run(self, rows):
        return [dict(it, report_date=str(self.day)) for it in rows]";

pub fn project(more: &[(&str, &str)]) -> Job {
    Job::of(&[&[("rules.py", RECENT), ("job.py", MAIN)], more].concat())
}

/// A script whose `main` is `body`.
pub fn script(head: &str, body: &str) -> Job {
    let start = "import json\nfrom datetime import date, datetime, timedelta\n";
    let main = format!("def main():\n    orders = json.load(open('orders.json'))\n    {body}\n");
    Job::of(&[("job.py", &format!("{start}{head}\n\n{main}\nmain()\n"))])
}

#[test]
fn as_of_goes_from_main_through_modules_and_tests_pass_the_clock() {
    let test = "from rules import recent\n\n\ndef test_it():\n    assert recent([]) == []\n";
    let job = project(&[("tests/test_rules.py", test)]);
    job.fix_all("");
    assert_eq!(
        job.read("rules.py"),
        "from datetime import timedelta


def recent(orders, *, as_of):
    start = as_of.date() - timedelta(days=30)
    return [order for order in orders if order.placed_on > start]
"
    );
    assert_has(
        &job.read("job.py"),
        "def main():\n    as_of = as_of_from_env()\n    print(json.dumps(recent(json.load(open('orders.json')), as_of=as_of)))",
    );
    assert_has(
        &job.read("tests/test_rules.py"),
        "recent([], as_of=datetime.now().astimezone())",
    );
    job.asof("check").ok();
}

#[test]
fn each_read_keeps_its_type() {
    for (head, read, after) in [
        ("", "datetime.now()", "as_of.replace(tzinfo=None)"),
        (
            "",
            "datetime.utcnow()",
            "as_of.astimezone(timezone.utc).replace(tzinfo=None)",
        ),
        ("", "datetime.now().date()", "as_of.date()"),
        (
            "from datetime import UTC",
            "datetime.now(UTC)",
            "as_of.astimezone(UTC)",
        ),
        (
            "import pytz",
            "datetime.now(tz=pytz.timezone('CET'))",
            "as_of.astimezone(pytz.timezone('CET'))",
        ),
        (
            "import pandas as pd",
            "pd.Timestamp.now('CET')",
            "pd.Timestamp(as_of).tz_convert('CET')",
        ),
        (
            "import arrow",
            "arrow.utcnow()",
            "arrow.get(as_of).to(\"UTC\")",
        ),
    ] {
        let job = script(
            head,
            &format!("print(json.dumps([it for it in orders if it.at > {read} - timedelta(3)]))"),
        );
        job.fix_all("");
        assert_has(
            &job.read("job.py"),
            &format!("it.at > {after} - timedelta(3)"),
        );
    }
}

#[test]
fn a_parameter_fits_any_signature() {
    for (before, after) in [
        ("orders, *rest", "orders, *rest, as_of"),
        ("orders, **options", "orders, *, as_of, **options"),
        ("orders: list, /", "orders: list, /, *, as_of: datetime"),
        (
            "\n    orders,  # all\n",
            "\n    orders,  # all\n    *,\n    as_of,\n",
        ),
    ] {
        let job = project(&[(
            "rules.py",
            &RECENT.replace("(orders)", &format!("({before})")),
        )]);
        job.fix_all("");
        assert_has(&job.read("rules.py"), &format!("def recent({after}):"));
    }
}

#[test]
fn a_method_changes_with_its_overrides_and_closures_capture() {
    let classes = "
class Rule:
    def keep_orders(self, orders):
        return orders

class Recent(Rule):
    def keep_orders(self, orders):
        def is_recent(order):
            return order.placed_on > date.today() - timedelta(3)
        return list(filter(is_recent, super().keep_orders(orders)))";
    let job = script(
        classes,
        "print(json.dumps(Recent().keep_orders(it for it in orders)))",
    );
    job.fix_all("");
    let text = job.read("job.py");
    assert_eq!(
        text.matches("def keep_orders(self, orders, *, as_of):")
            .count(),
        2
    );
    assert_has(&text, "def is_recent(order):");
    assert_has(&text, "super().keep_orders(orders, as_of=as_of)");
    assert_has(&text, "keep_orders((it for it in orders), as_of=as_of)");
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_stay() {
    let saved = |it: &str| {
        format!("\u{feff}# é 日本\n{}", it.trim_end())
            .replace("    ", "\t")
            .replace('\n', "\r\n")
    };
    let job = Job::of(&[("rules.py", &saved(RECENT)), ("job.py", &saved(MAIN))]);
    job.fix_all("");
    let text = job.read("job.py");
    assert!(
        text.starts_with("\u{feff}# é 日本\r\n") && text.ends_with("\tmain()"),
        "{text}"
    );
    assert!(
        !text.replace("\r\n", "").contains('\n') && !text.contains("    "),
        "{text}"
    );
}

#[test]
fn a_name_that_is_taken_is_imported_under_another() {
    let job = project(&[("job.py", &format!("from pytz import timezone\n{MAIN}"))]);
    job.fix_all("");
    assert_has(
        &job.read("job.py"),
        "from datetime import datetime, timezone as _timezone\n",
    );
}

#[test]
fn the_as_of_is_read_after_the_environment_is_loaded() {
    let body = "load_dotenv()\n    print(json.dumps([it for it in orders if it.day > date.today() - timedelta(3)]))";
    let job = script("from dotenv import load_dotenv", body);
    job.fix_all("");
    assert_has(
        &job.read("job.py"),
        "load_dotenv()\n    as_of = as_of_from_env()\n",
    );
}

#[test]
fn an_airflow_task_takes_its_runs_time_and_the_dag_is_left() {
    let dag = "import json
from datetime import datetime, timedelta
from airflow.sdk import DAG, task
from rules import recent

with DAG('orders', start_date=datetime.now() - timedelta(days=7), catchup=True):
    @task
    def load():
        return recent(json.load(open('orders.json')))
    load()
";
    let job = Job::of(&[("dags/rules.py", RECENT), ("dags/orders.py", dag)]);
    assert_has(&job.asof("fix").ok(), "(outside-task)");
    let text = job.read("dags/orders.py");
    assert_has(&text, "    def load():\n        as_of = as_of_from_run()\n");
    assert_has(
        &text,
        "from airflow.sdk import DAG, get_current_context, task\n",
    );
    assert_has(&text, "start_date=datetime.now()");

    job.write("dags/rules.py", RECENT);
    job.write("dags/orders.py", &dag.replace("@task", "@task.virtualenv"));
    job.refuses("fixed-signature");
}

#[test]
fn a_tasks_load_time_stays_on_the_real_clock_in_a_second_run_too() {
    let dag = "import csv, json
from datetime import date, datetime, timedelta
from airflow.sdk import task

@task
def load():
    for row in csv.DictReader(open('orders.csv')):
        if date.fromisoformat(row['day']) > date.today() - timedelta(3):
            print(json.dumps({'id': row['id'], 'loaded_at': datetime.now()}))
";
    let job = Job::of(&[("dags/orders.py", dag)]);
    assert_has(
        &job.asof("fix").ok(),
        "fixed 1 finding in 1 file; refused 1",
    );
    job.refuses("load-time");
}

#[test]
fn a_report_carries_a_repair_only_if_no_signature_changes() {
    let repair = |job: Job| {
        let report: serde_json::Value =
            serde_json::from_str(&job.asof("check --format json").stdout).unwrap();
        assert_eq!(report["findings"][0]["lint"], "relative-date-filter");
        report["findings"][0]["repair"].clone()
    };
    assert!(repair(project(&[])).is_null());
    let given = RECENT.replace("(orders)", "(orders, as_of: date)");
    let edits = repair(Job::of(&[("rules.py", &given)]))["edits"].clone();
    assert_eq!(
        (&edits[0]["line"], &edits[0]["text"]),
        (&5.into(), &"as_of".into())
    );
}

#[test]
fn a_loop_over_standard_input_reads_the_as_of_in_each_round() {
    let head = "import sys\n\ndef stamp(line):\n    return {'line': line, 'seen': datetime.now()}\n\ndef read():\n    for line in sys.stdin:\n        yield line.strip()";
    for (source, as_of) in [
        ("sys.stdin", "as_of_from_env()"),
        ("enumerate(read())", "as_of_from_env()"),
        ("sys.stdin.readlines()", "as_of"),
        ("[it for it in sys.stdin]", "as_of"),
    ] {
        let body = format!("for line in {source}:\n        print(json.dumps(stamp(line)))");
        let job = script(head, &body);
        job.fix_all("");
        assert_has(&job.read("job.py"), &format!("stamp(line, as_of={as_of})"));
        assert_has(&job.read("job.py"), "def as_of_from_env()");
    }
}

#[test]
fn a_read_in_the_hosts_zone_follows_the_offset_of_the_as_of() {
    let rules = RECENT.replace("date.today()", "pendulum.today()");
    let job = project(&[("rules.py", &format!("import pendulum\n{rules}"))]);
    job.fix_all("");
    assert_has(&job.read("rules.py"), ".in_timezone(as_of_zone(as_of))");
    assert_has(&job.read("rules.py"), "def as_of_zone(time):");
}

#[test]
fn a_call_of_the_bases_constructor_is_no_call_of_this_one() {
    for class in [STAMP, &STAMP.replace("(Step)", "")] {
        let job = script(class, "print(json.dumps(Stamp().run(orders)))");
        job.fix_all("");
        assert_has(&job.read("job.py"), "super().__init__()\n");
        assert_has(&job.read("job.py"), "Stamp(as_of=as_of)");
    }
}

#[test]
fn a_window_over_a_row_that_the_job_dates_is_refused_for_that() {
    let body = "rows = [{'ts': '2024-03-01'}, {'ts': datetime.now().isoformat()}]
    now = datetime.now()
    kept = [it for it in rows if now - timedelta(30) <= datetime.fromisoformat(it['ts'])]
    print(json.dumps({'n': len(kept), 'report_date': now.strftime('%F')}))";
    assert_has(
        &script("", body).asof("fix").ok(),
        "a time that the job has stamped",
    );
}
