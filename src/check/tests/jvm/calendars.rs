//! A calendar holds the time that it was last given.

use super::{java, scala};

/// Checks a job that filters by `calendar`, after `setting` has run.
#[track_caller]
fn job(own_mark: &str, setting: &str) {
    java(&format!(
        r#"
        import java.nio.file.*;
        import java.util.*;
        public class Job {{
            public static void main(String[] args) throws Exception {{
                Calendar calendar = Calendar.getInstance(); {own_mark}
                {setting}
                calendar.add(Calendar.DATE, -7);
                List<String> kept = new ArrayList<>();
                for (String line : Files.readAllLines(Path.of("orders.csv"))) {{
                    Date placed = new Date(Long.parseLong(line));
                    if (placed.after(calendar.getTime())) kept.add(line);
                }}
                Files.write(Path.of("out.csv"), kept);
            }}
        }}
        "#
    ));
}

const FILTER: &str = "//~ relative-date-filter";

#[test]
fn a_setter_carries_its_argument_into_the_calendar() {
    job("", &format!("calendar.setTime(new Date()); {FILTER}"));
    job(
        "",
        &format!("calendar.setTimeInMillis(System.currentTimeMillis()); {FILTER}"),
    );
    job("", "calendar.setTime(new Date(0));");
    job(
        "",
        "calendar.setTime(new Date()); calendar.setTime(new Date(0)); //~ cleared unused",
    );
}

#[test]
fn a_calendar_keeps_its_reading_unless_it_is_surely_set() {
    let set = "calendar.setTime(new Date(0));";
    job(FILTER, &format!("if (isFirstRun()) {set}"));
    job("", &format!("if (isFirstRun()) {set} else {set}"));
    job(
        "",
        &format!("try {{ {set} }} catch (Exception e) {{ throw e; }}"),
    );
    job(
        FILTER,
        "calendar.setTimeInMillis(calendar.getTimeInMillis() - 1000);",
    );
    job(FILTER, "calendar.clear(Calendar.MILLISECOND);");
    job("", "calendar.clear();");
}

#[test]
fn a_calendars_reading_gives_way_to_a_setting() {
    job(
        "//~ cleared entry",
        "if (args.length > 0) calendar.setTimeInMillis(Long.parseLong(args[0]));",
    );
}

#[test]
fn a_calendar_needs_no_written_type() {
    let job = |time: &str| {
        scala(&format!(
            r#"
            import java.util.{{Calendar, Date}}
            def recent(rows: Seq[Row]) = {{
              val calendar = Calendar.getInstance()
              calendar.setTime({time}
              calendar.add(Calendar.DATE, -7)
              rows.filter(_.placed.after(calendar.getTime))
            }}
            "#
        ))
    };
    job(&format!("new Date()) {FILTER}"));
    job("new Date(0))");
}
