//! The present as a default.

use crate::check::tests::{check, check_with_none_cleared};

#[test]
fn the_default_of_a_setting_is_the_entry_point() {
    check(
        r#"
        fn main() {
            let args = Args::parse();
            let day = args.day.unwrap_or_else(|| Utc::now().date_naive()); //~ cleared entry
            let as_of = match std::env::var("AS_OF") {
                Ok(text) => text.parse().unwrap(),
                Err(_) => Utc::now(), //~ cleared entry
            };
            out.send((day, as_of));
        }
    "#,
    );
}

#[test]
fn a_setting_of_the_look_back_alone_is_no_as_of() {
    check(
        r#"
        fn f(args: Args, rows: &mut Vec<Row>) {
            let cutoff = Utc::now() - Duration::days(args.days.unwrap_or(7)); //~ relative-date-filter warning
            rows.retain(|row| row.at > cutoff);
        }
    "#,
    );
}

#[test]
fn a_helpers_default_is_reported_when_a_caller_leaves_it_out() {
    check(
        r#"
        fn trim(rows: &mut Vec<Row>, until: Option<DateTime<Utc>>) {
            let end = until.unwrap_or_else(Utc::now); //~ relative-date-filter warning
            rows.retain(|row| row.at > end - WEEK);
        }
        fn f(rows: &mut Vec<Row>) { trim(rows, None); }
    "#,
    );
}

#[test]
fn the_default_of_a_records_time_is_a_false_event_time() {
    check(
        r#"
        #[derive(Deserialize)]
        pub struct Event {
            #[serde(default = "chrono::Utc::now")] //~ arrival-as-event-time warning
            at: DateTime<Utc>,
        }
        fn by_arm(text: &str, out: Out) {
            out.send(match text.parse() { Ok(at) => at, Err(_) => Utc::now() }); //~ arrival-as-event-time warning
        }
        fn by_insertion(mut event: Map) {
            if !event.contains_key("at") { event.insert("at", Utc::now()); } //~ arrival-as-event-time warning
        }
    "#,
    );
}

#[test]
fn one_case_among_several_is_no_default() {
    check(
        r#"
        fn f(config: Config, row: Row, out: Out) {
            out.send(match config.naming {
                Naming::Fixed(name) => name,
                Naming::ByTime => Utc::now().to_string(), //~ wall-clock-stamp note
            });
        }
    "#,
    );
}

#[test]
fn a_clock_trait_is_injected_only_if_another_clock_is_wired_in() {
    let job = r#"
        trait Clock { fn now(&self) -> DateTime<Utc>; }
        struct System;
        impl Clock for System { fn now(&self) -> DateTime<Utc> { Utc::now() } } MARK_A
        struct Fixed(DateTime<Utc>);
        impl Clock for Fixed { fn now(&self) -> DateTime<Utc> { self.0 } }
        fn f(clock: &dyn Clock, out: Out) { out.send(clock.now()); } MARK_B
    "#;
    check(
        &job.replace("MARK_A", "")
            .replace("MARK_B", "//~ wall-clock-stamp note"),
    );
    let wired = job
        .replace("MARK_A", "//~ cleared injected")
        .replace("MARK_B", "");
    check(&(wired + "fn replay(at: DateTime<Utc>, out: Out) { f(&Fixed(at), out) }"));
}

#[test]
fn a_time_counted_back_is_the_default_of_a_period_and_never_an_event_time() {
    check(
        r#"
        use chrono::{Days, Utc};
        fn list(db: &Db, request: Request) {
            db.query(request.since.unwrap_or(Utc::now() - Days::new(7))); //~ cleared entry
        }
        fn resume(db: &Db, stored: Stored) {
            db.query(stored.newest.unwrap_or(Utc::now() - Days::new(1))); //~ relative-date-filter warning
        }
    "#,
    );
}

#[test]
fn no_read_of_a_reported_helper_is_listed_as_cleared() {
    let text = r#"
        use chrono::Utc;
        fn when(page: &Page) -> Time {
            if page.is_draft { return Utc::now(); }
            Utc::now()
        }
        fn export(page: &Page, out: &Sink) { out.send(when(page)); } //~ wall-clock-stamp note
    "#;
    check_with_none_cleared(text);
}

#[test]
fn an_option_of_a_request_is_a_setting_but_the_time_that_it_brings_is_not() {
    check(
        r#"
        use chrono::Utc;
        fn look_up(request: Lookup, out: &Sink) {
            out.send(request.moment.unwrap_or(Utc::now())); //~ cleared entry
        }
        fn take_in(request: Reading, out: &Sink) {
            out.send(request.timestamp.unwrap_or(Utc::now())); //~ arrival-as-event-time warning
        }
    "#,
    );
}

#[test]
fn a_count_since_the_epoch_hardly_fails_to_convert() {
    check(
        r#"
        use chrono::{DateTime, Utc};
        pub fn index(blocks: Vec<Block>, out: &mut csv::Writer<File>) {
            for block in blocks {
                let at = DateTime::from_timestamp(block.time, 0).unwrap_or_else(Utc::now); //~ arrival-as-event-time warning
                let seen = block.seen.parse().unwrap_or_else(|_| Utc::now()); //~ arrival-as-event-time
                out.serialize((block.id, at, seen));
            }
        }
        "#,
    );
}
