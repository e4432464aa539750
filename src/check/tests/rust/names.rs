//! Which names are clocks, and which calls and fields belong together.

use crate::check::tests::{check, check_files};

#[test]
fn renamed_and_glob_imports_are_clocks() {
    check(
        r#"
        use chrono::Utc as Zulu;
        use std::time::*;
        fn f(out: Out) {
            out.send(Zulu::now()); //~ wall-clock-stamp note
            out.send(SystemTime::now()); //~ wall-clock-stamp note
        }
    "#,
    );
}

#[test]
fn a_type_of_the_same_name_is_no_clock() {
    check_files(&[
        (
            "lib.rs",
            r#"
            mod sim;
            mod generated { include!("time.rs"); }
            use sim::{Instant, Utc};
            use crate::generated::Local;
            fn f(out: Out, start: Instant, rows: &mut Vec<Row>) {
                out.send(Utc::now());
                out.send(Local::now());
                rows.retain(|_| start.elapsed() < TTL);
            }
        "#,
        ),
        (
            "sim.rs",
            r#"
            pub struct Utc;
            impl Utc { pub fn now() -> u64 { 0 } }
            pub struct Instant(u64);
            impl Instant { pub fn elapsed(&self) -> u64 { self.0 } }
        "#,
        ),
    ]);
}

#[test]
fn re_exports_aliases_and_the_parents_imports_are_followed() {
    check_files(&[
        ("lib.rs", "mod job; mod prelude; use chrono::Local;"),
        (
            "prelude.rs",
            r#"
            pub use chrono::Utc;
            pub type Wall = std::time::SystemTime;
            pub use self::inner::*;
            mod inner { pub fn today() -> Day { super::Utc::now().date_naive() } }
        "#,
        ),
        (
            "job.rs",
            r#"
            use super::*;
            use crate::prelude::{Utc, Wall, today as day};
            fn f(out: Out) {
                out.send(Utc::now()); //~ wall-clock-stamp note
                out.send(Wall::now()); //~ wall-clock-stamp note
                out.send(Local::now()); //~ wall-clock-stamp note
                out.send(day()); //~ wall-clock-stamp warning
            }
        "#,
        ),
    ]);
}

#[test]
fn methods_of_the_same_name_are_told_apart_by_type() {
    check(
        r#"
        struct Price { at: DateTime<Utc> }
        impl Price { fn is_valid(&self) -> bool { self.at > Utc::now() - DAY } }
        struct Order { total: u64 }
        impl Order { fn is_valid(&self) -> bool { self.total > 0 } }
        fn f(prices: &mut Vec<Price>, orders: &mut Vec<Order>) {
            prices.retain(|it| it.is_valid()); //~ relative-date-filter warning
            orders.retain(|it| it.is_valid());
        }
    "#,
    );
}

#[test]
fn fields_of_the_same_name_are_told_apart_by_type() {
    check_files(&[
        (
            "lib.rs",
            r#"
            mod rules;
            pub struct Batch { pub opened: Instant }
            pub struct Run { pub opened: Instant }
            fn start() -> (Batch, Run) {
                let batch = Batch { opened: Instant::now() };
                (batch, Run { opened: Instant::now() }) //~ cleared telemetry
            }
        "#,
        ),
        (
            "rules.rs",
            r#"
            use crate::{Batch, Run};
            fn f(batch: &Batch, run: &Run, writer: &mut Writer) {
                info!("{:?}", run.opened);
                if Instant::now() - batch.opened > LIMIT { writer.flush(); } //~ processing-time-timer warning
            }
        "#,
        ),
    ]);
}

#[test]
fn a_call_through_a_trait_reaches_its_implementations() {
    check(
        r#"
        trait Sink { fn accept(&mut self, at: DateTime<Utc>); }
        struct Table(Db);
        impl Sink for Table {
            fn accept(&mut self, at: DateTime<Utc>) { self.0.execute("INSERT INTO t VALUES (?)", at); }
        }
        fn f<S: Sink>(sink: &mut S) { sink.accept(Utc::now()); } //~ wall-clock-stamp note
    "#,
    );
}

#[test]
fn a_projects_macro_is_a_helper() {
    check(
        r#"
        macro_rules! present { () => { chrono::Utc::now() }; }
        lazy_static! { static ref STARTED: DateTime<Utc> = Utc::now(); } //~ wall-clock-stamp note
        fn f(out: Out) {
            out.send(present!()); //~ wall-clock-stamp note
            debug!("{}", present!()); //~ cleared telemetry
            out.send(*STARTED);
        }
    "#,
    );
}

#[test]
fn a_conversion_is_chosen_by_the_type_of_its_argument() {
    check(
        r#"
        #[derive(Serialize)]
        struct Row { at: DateTime<Utc> }
        struct Tick;
        struct Order { placed_at: DateTime<Utc> }
        impl From<Tick> for Row {
            fn from(_: Tick) -> Self { Self { at: Utc::now() } } //~ cleared telemetry
        }
        impl From<Order> for Row {
            fn from(order: Order) -> Self { Self { at: order.placed_at } }
        }
        fn main() {
            info!("{:?}", Row::from(Tick));
            for line in std::io::stdin().lines() {
                let order: Order = serde_json::from_str(&line);
                serde_json::to_writer(stdout(), &(line, Row::from(order)));
            }
        }
        "#,
    );
}
