//! Python: what must be left alone.

use crate::python::{MAIN, RECENT, STAMP, project, script};
use crate::support::{Job, assert_has};

#[test]
fn a_caller_that_may_be_unseen_is_a_refusal() {
    for (label, path, text) in [
        (
            "used-as-value",
            "steps.py",
            "from rules import recent\nSTEPS = [recent]\n",
        ),
        (
            "unseen-caller",
            "run.py",
            "import rules, sys\ngetattr(rules, sys.argv[1])([])\n",
        ),
        (
            "unseen-caller",
            "run.py",
            "import rules\nfor module in [rules]:\n    module.recent([])\n",
        ),
        (
            "used-as-value",
            "run.py",
            "import rules\nrules.recent = list\n",
        ),
        (
            "mocked",
            "tests/test_job.py",
            "import rules\nrules.date = None\n",
        ),
        (
            "unseen-caller",
            "pyproject.toml",
            "[project.scripts]\nrecent = 'rules:recent'\n",
        ),
        (
            "unseen-caller",
            "old.py",
            "import rules\nprint rules.recent([])\n",
        ),
        (
            "mocked",
            "tests/test_job.py",
            "from unittest.mock import patch\npatch('job.recent')\n",
        ),
        (
            "mocked",
            "tests/test_job.py",
            "from unittest.mock import patch\npatch('rules.date')\n",
        ),
        (
            "doc-example",
            "guide.py",
            "\"\"\"\n>>> recent([])\n\"\"\"\n",
        ),
        (
            "exported",
            "api.py",
            "from rules import recent\n__all__ = ['recent']\n",
        ),
    ] {
        project(&[(path, text)]).refuses(label);
    }
    let library = Job::of(&[("rules.py", RECENT)]);
    library.refuses("exported");
    library.fix_all("--allow-api-changes");
}

#[test]
fn classes_that_may_stand_in_for_each_other_are_a_refusal() {
    let classes = "
class Recent:
    def keep_orders(self, orders):
        return [it for it in orders if it.day > date.today() - timedelta(3)]

class All:
    def keep_orders(self, orders):
        return orders";
    let keep = "print(json.dumps(rule.keep_orders(orders)))";
    script(classes, &format!("rule = Recent()\n    {keep}")).fix_all("");
    script(
        classes,
        &format!("rule = Recent()\n    if orders: rule = All()\n    {keep}"),
    )
    .refuses("unseen-caller");
}

#[test]
fn what_python_puts_between_a_call_and_its_function_is_a_refusal() {
    let keep = "[it for it in orders if it.day > date.today() - timedelta(3)]";
    let rule =
        format!("class Recent:\n    def keep_orders(self, orders):\n        return {keep}\n");
    let typed = format!(
        "{rule}class All: pass\ndef go(rule: Recent, orders):\n    print(json.dumps(rule.keep_orders(orders)))"
    );
    script(&typed, "go(Recent(), orders)").fix_all("");
    script(&typed, "go(Recent(), orders); go(All(), orders)").refuses("unseen-caller");
    let made = format!(
        "class Kept:\n    def __init__(self, orders):\n        print(json.dumps({keep}))\n"
    );
    script(&made, "Kept(orders)").fix_all("");
    let generated =
        format!("from dataclasses import dataclass\n{made}@dataclass\nclass Named(Kept): pass");
    script(&generated, "Kept(orders); Named()").refuses("fixed-signature");
    script("", &format!("print(json.dumps({keep}), locals())")).refuses("fixed-signature");
    let given = format!("def export(orders, as_of: date):\n    print(json.dumps({keep}))");
    script(&given, "export(orders, None)").refuses("other-as-of");
}

#[test]
fn defaults_and_the_end_of_a_run_are_left() {
    let default = "def keep(orders, until=date.today()):\n    return [it for it in orders if it.day > until - timedelta(3)]";
    script(default, "print(json.dumps(keep(orders)))").refuses("initialiser");
    script(
        "",
        "print(json.dumps({'rows': orders, 'finished_at': datetime.now()}))",
    )
    .refuses("end-of-run");
}

#[test]
fn what_keeps_running_is_not_frozen() {
    let keep = "print(json.dumps([it for it in orders if it.day > date.today() - timedelta(3)]))";
    script("", &format!("while True:\n        {keep}")).refuses("service");
    script(
        "import schedule",
        &format!("schedule.every().day.do(lambda: {keep})"),
    )
    .refuses("handler");
    script("", &format!("as_of = input()\n    {keep}")).refuses("other-as-of");
    let stream = "spark.readStream.load().where(F.col('day') > F.date_sub(F.current_date(), 3)).writeStream.start()";
    script("from pyspark.sql import functions as F", stream).refuses("record-time");
}

#[test]
fn an_as_of_key_that_may_be_passed_with_stars_is_refused() {
    let head = "def recent(orders, **options):\n    return [it for it in orders if it.day > date.today() - timedelta(3)]";
    let passing = |options: &str| {
        let call = "print(json.dumps(recent(orders, **options)))";
        script(head, &format!("options = {options}\n    {call}"))
    };
    passing("{'as_of': 'label'}").refuses("other-as-of");
    passing("dict(as_of='label')").refuses("other-as-of");
    passing("{'limit': 3}").fix_all("");
}

#[test]
fn the_present_as_an_upper_bound_is_not_read_earlier() {
    let keeping = |test: &str| {
        script(
            "",
            &format!("print(json.dumps([it for it in orders if {test}]))"),
        )
    };
    let job = keeping("it.updated_at <= datetime.now()");
    job.refuses("upper-bound");
    job.fix_all("--unsafe-fixes");
    keeping("it.due_at > datetime.now()").fix_all("");
    keeping("it.day <= date.today()").fix_all("");
    let first = MAIN.replace("    print", "    now = datetime.now()\n    print");
    let first = first.replace("from rules import recent", "from datetime import datetime");
    let first = first
        .replace("recent(", "list(it for it in ")
        .replace("')))", "')) if it.updated_at <= now)");
    Job::of(&[("job.py", &first)]).fix_all("");
}

#[test]
fn a_local_time_is_left_if_the_zone_is_set_after_the_start() {
    let export = "import time\ndef export(orders):\n    time.tzset()\n    print(json.dumps([dict(it, report_date=str(date.today())) for it in orders]))";
    script(export, "export(orders)").refuses("zone-change");
    script(
        &export.replace("date.today()", "datetime.utcnow()"),
        "export(orders)",
    )
    .fix_all("");
    let job = script(
        &export.replace("    time.tzset()\n", ""),
        "time.tzset()\n    export(orders)",
    );
    job.fix_all("");
    assert_has(&job.read("job.py"), "time.tzset()\n    as_of = ");
}

#[test]
fn a_property_is_advised_to_use_a_field() {
    let class = STAMP.replace(
        "def __init__(self):\n        super().__init__()\n        self.day =",
        "@property\n    def day(self):\n        return",
    );
    let job = script(&class, "print(json.dumps(Stamp().run(orders)))");
    assert_has(&job.asof("fix").ok(), "take the time from `self.as_of`");
}

#[test]
fn an_expression_that_an_f_string_prints_is_not_edited() {
    let printing = |field: &str| {
        let other = format!("from rules import recent\nprint(f'{{{field}}}')\n");
        project(&[("count.py", &other)])
    };
    for field in ["len(recent([]))=", "recent([]) = !s", "(recent([]))=:>9"] {
        printing(field).refuses("printed-code");
    }
    printing("recent([])==[]").fix_all("");
}

#[test]
fn a_name_with_two_imports_may_mean_either() {
    for (first, second) in [("fast", "rules"), ("rules", "fast")] {
        let imports = format!(
            "try:\n    from {first} import recent\nexcept ImportError:\n    from {second} import recent"
        );
        let main = MAIN.replace("from rules import recent", &imports);
        project(&[("job.py", &main)]).refuses("unseen-caller");
    }
}
