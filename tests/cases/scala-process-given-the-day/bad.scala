import scala.sys.process._
object Run { def main(a: Array[String]): Unit = {
  val day = java.time.LocalDate.now.minusDays(1) // expect: filter
  Seq("spark-submit", "job.jar", "--date", day.toString).!
} }
