import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Properties;

/**
 * Usage: RunDebezium NAME=VALUE...
 *
 * <p>Runs embedded Debezium until it is killed, and prints {"topic","key","value"} for each event.
 */
public class RunDebezium {
  public static void main(String[] args) {
    var config = new Properties();
    for (String setting : args) {
      String[] parts = setting.split("=", 2);
      config.setProperty(parts[0], parts[1]);
    }
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    DebeziumEngine.create(Json.class)
        .using(config)
        .notifying(
            event ->
                out.println(
                    "{\"topic\":\"%s\",\"key\":%s,\"value\":%s}"
                        .formatted(event.destination(), event.key(), event.value())))
        .using(
            (success, message, error) -> {
              System.err.println(message);
              if (error != null) {
                error.printStackTrace();
              }
              Runtime.getRuntime().halt(success ? 0 : 1);
            })
        .build()
        .run();
  }
}
