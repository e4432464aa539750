//! Loops that wake on a timer, and run a batch in each round.

use crate::support::{Job, assert_has};

const EXPORT: &str = r#"struct Order { placed_at: chrono::DateTime<Utc> }
fn export() {
    let start = Utc::now() - chrono::Days::new(7);
    let text = std::fs::read_to_string("orders.json").unwrap();
    let orders: Vec<Order> = serde_json::from_str(&text).unwrap();
    for order in orders { if order.placed_at > start { println!("1,{}", order.placed_at); } }
}"#;

const PYTHON: &str = "import json
import time
from datetime import date, timedelta


def export():
    start = date.today() - timedelta(days=7)
    print(json.dumps([it for it in json.load(open('orders.json')) if it.day > start]))
";

fn rust(main: &str) -> Job {
    Job::with_chrono(&format!("{EXPORT}\nfn main() {{ {main} }}\n"))
}

fn python(more: &str) -> Job {
    Job::of(&[("job.py", &format!("{PYTHON}\n\n{more}\n"))])
}

#[test]
fn each_round_of_a_live_run_has_its_own_time() {
    let job = Job::new(
        r#"PRELUDE
use std::time::Duration;
fn export() -> usize {
    let start = SystemTime::now() - Duration::from_secs(2);
    let text = std::fs::read_to_string("orders.txt").unwrap();
    let mut orders: Vec<u64> = text.lines().map(|it| it.parse().unwrap()).collect();
    orders.retain(|placed_at| *placed_at > secs(start));
    for placed_at in &orders { println!("1,{placed_at}"); }
    orders.len()
}

fn main() {
    let mut rounds = 0;
    loop {
        rounds += 1;
        if export() == 0 || rounds == std::env::var("ROUNDS").map_or(1, |it| it.len()) { break; }
        std::thread::sleep(Duration::from_millis(500));
    }
}
"#,
    );
    job.fix_all("");
    assert_has(&job.read("src/main.rs"), "export(as_of_from_env())");
    job.write("orders.txt", "1000\n1709251199\n");
    assert_eq!(job.output(), "1,1709251199\n");

    let mut live = job.command(job.build(), "");
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    job.write("orders.txt", &now.to_string());
    let output = live.env("ROUNDS", "x".repeat(20)).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().lines().count() < 20);
}

#[test]
fn the_as_of_is_read_in_the_innermost_loop_and_after_any_other_call() {
    for main in [
        "loop { sleep(PAUSE); export(); }",
        "loop { select! { _ = shutdown.recv() => break, _ = hourly.tick() => export() } }",
        "loop { catch_up(); sleep(PAUSE); } } fn catch_up() { while is_behind() { export(); }",
        "loop { round(); sleep(PAUSE); } } fn round() { download(); export();",
    ] {
        let patch = rust(main).asof("fix --diff").ok();
        assert_has(&patch, "export(as_of_from_env())");
    }
}

#[test]
fn a_loop_that_is_sent_its_input_is_no_batch() {
    for main in [
        "loop { select! { order = orders.recv() => keep(order), _ = hourly.tick() => export() } }",
        "loop { while let Some(it) = connect().next().await { export(); } sleep(PAUSE); }",
        "for peer in listener.incoming() { loop { export(); sleep(PAUSE); } }",
    ] {
        rust(main).refuses("service");
    }
}

#[test]
fn an_as_of_from_before_the_loop_is_not_used() {
    let poll =
        "poll(start()); } fn poll(as_of: chrono::DateTime<Utc>) { loop { export(); sleep(PAUSE); }";
    rust(poll).refuses("service");
}

#[test]
fn a_library_reads_as_of_only_for_a_program_beside_it() {
    let job = rust("");
    let poll = "pub fn poll() { loop { export(); sleep(PAUSE); } }";
    job.write("src/lib.rs", &format!("use chrono::Utc;\n{EXPORT}\n{poll}"));
    job.write("src/main.rs", "fn main() {}");
    assert_has(&job.asof("fix --diff").ok(), "export(as_of_from_env())");
    std::fs::remove_file(job.path("src/main.rs")).unwrap();
    job.refuses("service");
}

#[test]
fn the_present_may_end_a_period_since_it_is_read_no_earlier() {
    let job = rust("loop { export(); sleep(PAUSE); }");
    let code = job
        .read("src/main.rs")
        .replace("let start = Utc::now() - chrono::Days::new(7);", "");
    job.write("src/main.rs", &code.replace("> start", "<= Utc::now()"));
    assert_has(&job.asof("fix --diff").ok(), "<= as_of_from_env()");
}

#[test]
fn a_decorator_that_polls_fixes_the_signature() {
    let forever = "def forever(work):
    def run(**options):
        while True:
            work(**options)
            time.sleep(60)
    return run

@forever
def poll():
    export()

poll()";
    python(forever).refuses("fixed-signature");
}

#[test]
fn python_reads_the_as_of_in_each_round() {
    let job = python("while True:\n    export()\n    time.sleep(60)");
    job.fix_all("");
    assert_has(&job.read("job.py"), "export(as_of=as_of_from_env())");
}

#[test]
fn a_stamp_is_repaired_only_if_it_is_a_day() {
    let stamp = |read: &str| {
        let row = format!("print(json.dumps({{'rows': json.load(open('in')), 'seen': {read}}}))");
        let head = "import json, time\nfrom datetime import date, datetime";
        Job::of(&[(
            "job.py",
            &format!("{head}\nwhile True:\n    {row}\n    time.sleep(60)\n"),
        )])
    };
    stamp("datetime.now()").refuses("service");
    stamp("date.today()").fix_all("");
}

#[test]
fn a_loop_in_a_schedulers_task_is_refused() {
    let task = "from airflow.sdk import task\n@task\ndef poll():\n    while True:\n        export()\n        time.sleep(60)";
    python(task).refuses("service");
}

#[test]
fn a_loop_that_waits_in_each_round_reads_the_as_of_in_each() {
    for main in [
        "import itertools\nfor n in itertools.count():\n    export()\n    time.sleep(60)",
        "for shop in open('shops'):\n    export()\n    time.sleep(60)",
        "import threading\nstop = threading.Event()\nwhile not stop.wait(60):\n    export()",
    ] {
        let patch = python(main).asof("fix --diff").ok();
        assert_has(&patch, "export(as_of=as_of_from_env())");
    }
}

#[test]
fn a_producer_that_waits_or_has_no_end_keeps_its_loop_running() {
    let producers = "def ticks():
    while True:
        yield
        time.sleep(60)
def numbers():
    while True:
        yield 1
def relay(items):
    yield from items
class Ticker:
    def __next__(self):
        time.sleep(60)
import queue
jobs = queue.Queue()
def feed():
    while True:
        jobs.put(1)";
    let over = |it| python(&format!("{producers}\nfor _ in {it}:\n    export()"));
    for source in [
        "ticks()",
        "enumerate(relay(ticks()))",
        "zip('ab', ticks())",
        "numbers()",
        "Ticker()",
        "iter(jobs.get, None)",
    ] {
        over(source).refuses("service");
    }
    over("zip('ab', numbers())").fix_all("");
    python(&format!("{producers}\n[export() for _ in ticks()]")).refuses("service");
    for ticks in ["repeat_with(|| sleep(PAUSE)).take(9)", "repeat(())"] {
        let main = "for _ in ticks() { export(); } } fn ticks() -> impl Iterator<Item = ()> {";
        rust(&format!("{main} std::iter::{ticks}")).refuses("service");
    }
}

#[test]
fn a_nested_function_that_schedules_itself_is_a_handler() {
    for (work, job) in [("pass", "export()"), ("export()", "work()")] {
        let main = format!(
            "def main(timers):
    def work():
        {work}
    def job():
        {job}
        timers.enter(60, 1, job)
    job()"
        );
        python(&main).refuses("handler");
    }
}

#[test]
fn the_as_of_is_read_after_a_wait() {
    let after = |wait: &str| {
        let job = python(&format!(
            "def prepare():\n    {wait}\ndef main():\n    prepare()\n    export()"
        ));
        job.fix_all("");
        job.read("job.py")
    };
    let poll = "while not ready():\n        time.sleep(1)";
    assert_has(&after(poll), "export(as_of=as_of_from_env())");
    let back_off = "for attempt in range(3):\n        time.sleep(1)";
    assert_has(&after(back_off), "export(as_of=as_of)");
    let job = rust("while !ready() { sleep(PAUSE); } export();");
    assert_has(&job.asof("fix --diff").ok(), "export(as_of_from_env())");
}
