//! Data frames that are changed or read without an assignment.

use super::check;

#[test]
fn a_frame_may_be_changed_in_place() {
    let program = |in_place: &str, mark: &str| {
        format!(
            r#"
import datetime, pandas
orders = pandas.read_csv("orders.csv")
orders["day"].fillna(datetime.date.today(), inplace={in_place})  #~ {mark}
orders.to_csv("out.csv")
"#
        )
    };
    check(&program("True", "arrival-as-event-time"));
    check(&program("False", "cleared unused"));
}

#[test]
fn duckdb_reads_a_frame_by_its_name() {
    let program = |library: &str, mark: &str| {
        format!(
            r#"
import datetime, pandas, {library}
stock = pandas.read_csv("stock.csv")
stock["snapshot_date"] = datetime.date.today()  #~ {mark}
{library}.connect("shop.db").execute("insert into history select * from stock")
"#
        )
    };
    check(&program("duckdb", "wall-clock-stamp"));
    let findings = crate::check::tests::report(&[("job.py", &program("sqlite3", ""))]).findings;
    assert!(
        findings
            .iter()
            .all(|it| it.level != crate::catalog::Level::Error)
    );
}
