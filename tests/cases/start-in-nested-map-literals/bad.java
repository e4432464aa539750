import java.time.*; import java.util.*;
public class Export {
  public static void main(String[] a) {
    Map<String, Object> settings = Map.of("source", Map.of("table", "orders", "since", LocalDate.now().minusDays(2))); // expect: filter
    run(settings);
  }
  static void run(Map<String, Object> settings) {
    Map<String, Object> source = (Map<String, Object>) settings.get("source");
    LocalDate since = (LocalDate) source.get("since");
    for (Order o : Store.read("orders")) if (o.day.isAfter(since)) Store.write(o);
  }
}
