import scala.collection.mutable
class Windows(out: Sink) {
  private var ticks = 0L
  private var last = System.nanoTime()
  private val buffer = mutable.ListBuffer[Reading]()
  def onRecord(r: Reading): Unit = {
    buffer += r
    if (System.nanoTime() - last > 1000000000L) { ticks += 1; last = System.nanoTime() }
    if (ticks >= 60) { logger.info("still alive"); ticks = 0 }
    if (buffer.size >= 500) { out.write(buffer.map(_.value).sum); buffer.clear() }
  }
}
