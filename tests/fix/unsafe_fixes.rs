//! Repairs that change what a live run does.

use crate::support::{Job, assert_has};

#[track_caller]
fn becomes(job: &Job, path: &str, after: &str) {
    let before = job.read(path);
    assert_has(
        &job.asof("fix").ok(),
        "--unsafe-fixes can repair 1 more finding",
    );
    assert_eq!(job.read(path), before);
    job.fix_all("--unsafe-fixes");
    assert_has(&job.read(path), after);
    assert_eq!(
        job.asof("fix --diff --unsafe-fixes").stderr,
        "nothing to fix\n"
    );
}

#[test]
fn an_open_period_gets_its_end() {
    let head = "from datetime import timedelta\ndef sales(orders, as_of):\n    start = as_of - timedelta(days=7)\n    ";
    for (before, after) in [
        (
            "return [it for it in orders if it.placed_at >= start]",
            "it.placed_at >= start and it.placed_at < as_of]",
        ),
        (
            "return orders[orders.placed_at > start]",
            "[(orders.placed_at > start) & (orders.placed_at <= as_of)]",
        ),
        (
            "for it in orders:\n        if it.placed_at < start:\n            continue\n        yield it",
            "if it.placed_at < start or it.placed_at >= as_of:",
        ),
    ] {
        becomes(
            &Job::of(&[("sales.py", &format!("{head}{before}\n"))]),
            "sales.py",
            after,
        );
    }
    let query = "select sum(cents) from orders where placed_on >= :as_of - interval '7 days'";
    becomes(
        &Job::of(&[("sales.sql", query)]),
        "sales.sql",
        "(placed_on >= :as_of - interval '7 days' and placed_on < :as_of)",
    );
}

#[test]
fn a_filter_gets_its_as_of_and_its_end_in_one_run() {
    let job = Job::new(
        "PRELUDE
struct Order { placed_at: SystemTime }
fn main() {
    let text = std::fs::read_to_string(\"orders.txt\").unwrap();
    let at = |it: &str| UNIX_EPOCH + std::time::Duration::from_secs(it.parse().unwrap());
    let mut orders: Vec<Order> = text.lines().map(|it| Order { placed_at: at(it) }).collect();
    let start = SystemTime::now() - std::time::Duration::from_secs(86400);
    orders.retain(|order| order.placed_at >= start);
    for order in orders { println!(\"1,{}\", secs(order.placed_at)); }
}",
    );
    job.write("orders.txt", "1000\n1709251100\n1709251300\n");
    job.fix_all("--unsafe-fixes");
    assert_eq!(job.output(), "1,1709251100\n");
}

#[test]
fn a_stream_takes_the_only_time_of_its_record() {
    let code = "PRELUDE
use std::io::BufRead;
struct Click { at: SystemTime, page: String }
fn parse(line: String) -> Click { Click { at: UNIX_EPOCH + std::time::Duration::from_secs(line.len() as u64), page: line } }
fn emit(click: &Click) { println!(\"{},{},{}\", click.page, secs(click.at), secs(SystemTime::now()) / 86400); }
fn main() {
    let socket = std::net::TcpStream::connect(\"clicks:1\").unwrap();
    for line in std::io::BufReader::new(socket).lines() { emit(&parse(line.unwrap())); }
}";
    becomes(&Job::new(code), "src/main.rs", "secs(click.at) / 86400");

    let job = Job::new(&code.replace("page: String", "page: String, sent: SystemTime"));
    assert_eq!(job.asof("fix --diff --unsafe-fixes").ok(), "");

    let moved = code
        .replace(
            "click: &Click) {",
            "click: Click) { let row: Row = click.into();",
        )
        .replace("click.page, secs(click.at)", "row.page, secs(row.at)");
    let ran = Job::new(&moved).asof("fix --diff --unsafe-fixes");
    assert_has(&ran.stderr, "(service)");
    assert_eq!(ran.ok(), "");
}
