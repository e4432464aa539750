import sys.process._
object Run { def main(a: Array[String]): Unit = {
  println(s"Starting on ${java.time.LocalDate.now}")
  Seq("spark-submit", "job.jar", "--date", a(0)).!
} }
