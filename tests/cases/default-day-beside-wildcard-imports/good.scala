import java.time._
object Job {
  def active(rows: Seq[Row], on: LocalDate = LocalDate.now()): Seq[Row] = rows.filter(_.ends.isAfter(on))
  def main(args: Array[String]): Unit = Store.write(active(Store.read(args(0)), LocalDate.parse(args(1))))
}
