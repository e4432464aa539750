//! `host-time-zone`, beyond the example of each model.

use super::check_files;

#[test]
fn a_zone_is_reported_where_data_is_converted() {
    let helpers = r#"
from datetime import datetime
def parsed(text):
    return datetime.strptime(text, "%F")
"#;
    let job = r#"
from datetime import datetime
from helpers import parsed
def seconds(rows, out):
    for row in rows:
        out.send(parsed(row.day).timestamp())  #~ host-time-zone warning
def fetch(out, day):
    out.send(day.timestamp())
if __name__ == "__main__":
    fetch(queue, datetime(2024, 2, 2))
"#;
    check_files(&[("helpers.py", helpers), ("job.py", job)]);
}

#[test]
fn a_zone_that_the_job_pins_in_another_file_holds_for_all_but_static_formats() {
    let days = r#"
import java.text.SimpleDateFormat;
import java.util.Date;
class Days {
    static final SimpleDateFormat HOUR = new SimpleDateFormat("HH"); //~ host-time-zone warning
    static String hour(long at) { return HOUR.format(new Date(at)); }
    static String day(long at) { return new SimpleDateFormat("yyyyMMdd").format(new Date(at)); }
}
"#;
    let job = r#"
import java.nio.file.*;
import java.util.TimeZone;
public class Job {
    public static void main(String[] args) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            long at = Long.parseLong(line);
            Files.writeString(Path.of(args[1]), line + Days.day(at) + Days.hour(at));
        }
    }
}
"#;
    check_files(&[("Days.java", days), ("Job.java", job)]);
}

#[test]
fn a_zone_cancels_out_in_a_value_that_keeps_it() {
    let text = r#"
import java.text.SimpleDateFormat;
void save(Out out, Row row) {
    out.send(new java.sql.Timestamp(new SimpleDateFormat("yyyyMMdd").parse(row.day).getTime())); //~ host-time-zone note
    out.send(new SimpleDateFormat("yyyyMMdd").parse(row.day).getTime()); //~ host-time-zone warning
}
"#;
    check_files(&[("Job.java", text)]);
}

#[test]
fn a_calendar_that_is_given_a_records_time_keeps_the_hosts_zone() {
    super::check_files(&[(
        "Hours.java",
        r#"
import java.util.*;
public class Hours {
    public void export(List<Visit> visits, Out out) {
        for (Visit visit : visits) {
            Calendar calendar = Calendar.getInstance(); //~ host-time-zone warning
            calendar.setTimeInMillis(visit.millis);
            out.send(visit.id, calendar.get(Calendar.HOUR_OF_DAY));
        }
    }
}"#,
    )]);
}
