//! Real time that decides or measures something about records.

use super::check;

#[test]
fn a_change_in_the_input_per_real_second_is_a_rate() {
    check(
        r#"
import time
def speeds(readings, out):
    last, then = 0, 0
    for reading in readings:
        now = time.monotonic()  #~ wall-clock-rate warning
        out.send((reading.total - last) / (now - then))
        last, then = reading.total, now
"#,
    );
}

#[test]
fn a_batch_that_is_swapped_for_an_empty_one_is_cut() {
    check(
        r#"
import time
class Totals:
    def add(self, row):
        self.rows.append(row)
        if time.monotonic() - self.began > 60:  #~ processing-time-timer
            taken, self.rows = self.rows, []
            self.total(taken)
"#,
    );
}

#[test]
fn this_year_minus_a_records_year_is_an_age() {
    check(
        r#"
from datetime import date
def ages(people, out):
    for person in people:
        out.send(date.today().year - person.born.year)  #~ wall-clock-stamp
"#,
    );
}

#[test]
fn a_container_that_grows_in_place_is_its_owners() {
    check(
        r#"
import time
def mark(row):
    row |= {"loaded_at": time.time()}  #~ wall-clock-stamp warning
"#,
    );
}

#[test]
fn asking_for_a_key_compares_no_time() {
    check(
        r#"
import time
def first_only(orders, out):
    began = {}
    for order in orders:
        if order.id not in began:
            began[order.id] = time.time()  #~ cleared telemetry
            out.send(order)
        print("Waited", time.time() - began[order.id])
"#,
    );
}

#[test]
fn the_calendar_may_decide_what_becomes_of_a_frame() {
    check(
        r#"
import pandas
from datetime import date
orders = pandas.read_csv("orders.csv")
if date.today().day != 1:  #~ relative-date-filter warning
    orders = orders[orders.kind == "daily"]
if date.today().year < 2020:  #~ cleared pacing
    raise ValueError("the clock is wrong")
kind = "weekly" if date.today().weekday() == 0 else "daily"  #~ relative-date-filter
orders[orders.kind == kind].to_csv("out.csv")
"#,
    );
}

#[test]
fn a_functions_name_does_not_make_a_filter_an_expiry() {
    let job = |test: &str, last: &str, mark: &str| {
        check(&format!(
            r#"
import csv, sys
from datetime import datetime, timedelta
def cleanup(store):
    limit = datetime.now() - timedelta(days=30)  #~ {mark}
    rows = [row for row in csv.DictReader(open("in.csv")) if row["at"] {test} limit]
    {last}
"#
        ))
    };
    job(
        ">",
        "csv.writer(sys.stdout).writerows(rows)",
        "relative-date-filter",
    );
    job(
        "<",
        "csv.writer(sys.stdout).writerows(rows)",
        "relative-date-filter",
    );
    job(">", "return rows", "relative-date-filter");
    job("<", "store.delete(rows)", "wall-clock-expiry");
}
