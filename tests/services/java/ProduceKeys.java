import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Usage: ProduceKeys BROKERS TOPIC
 *
 * <p>Produces each line's hexadecimal key with the default partitioner, and prints its partition.
 */
public class ProduceKeys {
  public static void main(String[] args) throws Exception {
    Map<String, Object> config = Map.of("bootstrap.servers", args[0]);
    var bytes = new ByteArraySerializer();
    var input = new BufferedReader(new InputStreamReader(System.in));
    var reports = new ArrayList<Future<RecordMetadata>>();
    try (var producer = new KafkaProducer<>(config, bytes, bytes)) {
      for (String line; (line = input.readLine()) != null; ) {
        byte[] key = HexFormat.of().parseHex(line);
        reports.add(producer.send(new ProducerRecord<>(args[1], key, new byte[0])));
      }
    }
    for (var report : reports) {
      System.out.println(report.get().partition());
    }
  }
}
