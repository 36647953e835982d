import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.HexFormat;
import java.util.Map;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;

/**
 * Reads lines of "KEY,VALUE", each in hexadecimal or "null", and prints a line for each key or
 * value that Kafka Connect's JsonConverter rejects.
 */
public class ReadWithConverter {
  public static void main(String[] args) throws Exception {
    JsonConverter keys = converter(true);
    JsonConverter values = converter(false);
    var input = new BufferedReader(new InputStreamReader(System.in));
    int index = 0;
    for (String line; (line = input.readLine()) != null; index++) {
      String[] parts = line.split(",", -1);
      check(keys, parts[0], "key " + index);
      check(values, parts[1], "value " + index);
    }
  }

  private static JsonConverter converter(boolean forKeys) {
    var converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", "true"), forKeys);
    return converter;
  }

  private static void check(JsonConverter converter, String hex, String name) {
    byte[] data = hex.equals("null") ? null : HexFormat.of().parseHex(hex);
    try {
      SchemaAndValue read = converter.toConnectData("topic", data);
      if (read.schema() != null) {
        ConnectSchema.validateValue(read.schema(), read.value());
      }
    } catch (RuntimeException error) {
      System.out.println(name + ": " + error.toString().replace('\n', ' '));
    }
  }
}
