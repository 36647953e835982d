import java.util.Arrays;
import kafka.Kafka;
import kafka.tools.StorageTool;

/**
 * Usage: Broker PROPERTIES [STORAGE TOOL ARGUMENT...]
 *
 * <p>Runs Kafka, after its storage tool if that has arguments. Sharing a JVM saves seconds.
 */
public class Broker {
  public static void main(String[] args) {
    if (args.length > 1) {
      int status = StorageTool.execute(Arrays.copyOfRange(args, 1, args.length), System.out);
      if (status != 0) {
        System.exit(status);
      }
    }
    Kafka.main(new String[] {args[0]});
  }
}
