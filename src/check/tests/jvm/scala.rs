//! How values move through Scala's own constructs.

use super::{check_files, scala};

#[test]
fn a_method_without_parentheses_in_another_file_is_a_call() {
    check_files(&[
        (
            "Event.scala",
            "package p
            case class Event(time: Long) { def isRecent = time > System.currentTimeMillis - Week }",
        ),
        (
            "Job.scala",
            "package p\nobject Job { def run(events: Seq[Event]) = events.filter(_.isRecent) } //~ relative-date-filter",
        ),
    ]);
}

#[test]
fn scala_calls_java_and_a_package_object() {
    check_files(&[
        (
            "Times.java",
            "package q; public class Times { public static long of() { return System.currentTimeMillis(); } }",
        ),
        (
            "package.scala",
            "package object p { def day = LocalDate.now }",
        ),
        (
            "Job.scala",
            "package p
            import q.{Times => Stamps}
            object Job extends App {
              out.send(Stamps.of) //~ wall-clock-stamp note
              out.send(day) //~ wall-clock-stamp note
            }",
        ),
    ]);
}

#[test]
fn a_named_argument_finds_its_field_of_a_case_class() {
    scala("case class Period(label: String, from: Long)
    object Job {
      val period = Period(from = System.currentTimeMillis - Week, label = name) //~ relative-date-filter
      def run(orders: Seq[Order]) = orders.filter(_.time > period.from)
    }");
}

#[test]
fn a_default_argument_that_the_jobs_user_can_set_is_an_entry() {
    scala(
        "object Job {
      def run(out: Out, asOf: LocalDate = LocalDate.now): Unit = out.send(asOf) //~ cleared entry
    }",
    );
}

#[test]
fn the_present_in_a_match_arm_stands_in_for_event_time() {
    scala(
        "def f(raw: Raw, out: Out): Unit = out.send(raw.time match {
      case Some(time) => time
      case None => Instant.now //~ arrival-as-event-time
    })",
    );
}

#[test]
fn a_companions_apply_and_a_local_method_are_followed() {
    scala(
        "class Sender(at: Long) { def run(out: Out): Unit = out.send(at) }
    object Sender { def apply(at: Long) = new Sender(at) }
    object Job {
      def main(): Unit = {
        def make(at: Long) = Sender(at)
        make(System.currentTimeMillis).run(out) //~ wall-clock-stamp note
      }
    }",
    );
}

#[test]
fn scala_3_needs_no_braces() {
    scala(
        "
object Job:
  def run(orders: Seq[Order]): Seq[Order] =
    val cutoff = LocalDate.now.minusDays(30) //~ relative-date-filter
    orders.filter: order =>
      if order.isTest then false else order.day.isAfter(cutoff)
",
    );
}

#[test]
fn a_job_that_mixes_in_a_logger_is_still_a_job() {
    scala(
        "object Job extends LazyLogging {
      def run(out: Out): Unit = out.send(Instant.now) //~ wall-clock-stamp note
    }",
    );
}

#[test]
fn a_clock_is_found_behind_several_wildcard_imports() {
    check_files(&[(
        "Job.scala",
        r#"
        import org.apache.spark.sql.functions._
        import java.time._
        class Job { def run(out: Out) = out.send(Instant.now()) } //~ wall-clock-stamp note
    "#,
    )]);
}

#[test]
fn an_import_may_start_in_a_package_that_a_wildcard_imports() {
    check_files(&[(
        "Job.scala",
        r#"
        import org.apache.spark.sql._, functions._
        object Job {
          def main(args: Array[String]): Unit = {
            val orders = SparkSession.builder.getOrCreate().read.parquet("orders")
            orders.filter(col("day") >= date_sub(current_date(), 7)).write.parquet("recent") //~ relative-date-filter
          }
        }
        "#,
    )]);
}

#[test]
fn a_day_may_be_taken_apart_or_left_in_an_engine_s_settings() {
    check_files(&[(
        "Job.scala",
        r#"
        import java.time.LocalDate
        import org.apache.spark.sql.SparkSession
        object Job {
          def main(args: Array[String]): Unit = {
            val spark = SparkSession.builder.getOrCreate()
            val Array(year, month, _) = LocalDate.now.toString.split("-") //~ wall-clock-stamp
            spark.read.parquet("orders").write.parquet(s"out/year=$year/month=$month")
            spark.conf.set("job.day", LocalDate.now.toString) //~ untraced-clock-read warning
          }
        }
        "#,
    )]);
}
