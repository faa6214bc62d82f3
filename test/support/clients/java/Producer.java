import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import javax.jms.*;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.client.*;
import org.apache.activemq.artemis.json.*;
import org.apache.activemq.artemis.utils.JsonLoader;

/** Reads the batches that java.ts describes from stdin, sends them, and prints their message ids as one JSON line. */
public class Producer {
  public static void main(String[] args) {
    try {
      JsonArrayBuilder results = JsonLoader.createArrayBuilder();
      JsonArray batches = JsonLoader.readArray(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (JsonObject batch : Messages.objects(batches)) {
        JsonArrayBuilder ids = JsonLoader.createArrayBuilder();
        for (String id : batch.getString("client").equals("core-api") ? sendCore(batch) : sendJms(batch)) {
          if (id == null) ids.addNull();
          else ids.add(id);
        }
        results.add(ids);
      }
      System.out.println("\n" + results.build());
      // The clients leave threads behind.
      System.exit(0);
    } catch (Throwable failure) {
      for (Throwable cause = failure; cause != null; cause = cause.getCause()) System.err.println(cause);
      System.exit(1);
    }
  }

  /** Every client waits for the broker's answer to each send, so that a refusal is never missed. */
  static String coreUrl(JsonObject batch) {
    return "tcp://127.0.0.1:" + batch.getInt("port") + "?blockOnNonDurableSend=true&compressLargeMessage="
        + batch.getBoolean("compressLargeMessages", false);
  }

  static ConnectionFactory factory(JsonObject batch) {
    String server = "127.0.0.1:" + batch.getInt("port");
    return switch (batch.getString("client")) {
      case "core-jms" -> new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(coreUrl(batch));
      case "qpid-jms" -> new org.apache.qpid.jms.JmsConnectionFactory("amqp://" + server + "?jms.forceSyncSend=true");
      case "openwire" -> new org.apache.activemq.ActiveMQConnectionFactory("tcp://" + server
          + "?jms.alwaysSyncSend=true&jms.watchTopicAdvisories=false&jms.useCompression="
          + batch.getBoolean("compressLargeMessages", false));
      default -> throw new IllegalArgumentException("Unknown client " + batch.getString("client"));
    };
  }

  static List<String> sendJms(JsonObject batch) throws Exception {
    String transaction = batch.getString("transaction", null);
    String address = batch.getString("address");
    List<String> ids = new ArrayList<>();
    try (Connection connection = factory(batch).createConnection(batch.getString("username"), batch.getString("password"))) {
      Session session = connection.createSession(transaction != null, Session.AUTO_ACKNOWLEDGE);
      MessageProducer producer = session.createProducer(multicast(batch) ? session.createTopic(address) : session.createQueue(address));
      for (JsonObject spec : Messages.objects(batch.getJsonArray("messages"))) {
        Message message = Messages.jms(session, spec);
        int mode = spec.getBoolean("persistent", true) ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT;
        producer.send(message, mode, spec.getInt("priority", 4), Messages.ttl(spec));
        ids.add(message.getJMSMessageID());
      }
      if ("commit".equals(transaction)) session.commit();
      if ("rollback".equals(transaction)) session.rollback();
    }
    return ids;
  }

  static List<String> sendCore(JsonObject batch) throws Exception {
    String transaction = batch.getString("transaction", null);
    List<String> ids = new ArrayList<>();
    try (ServerLocator locator = ActiveMQClient.createServerLocator(coreUrl(batch));
        ClientSessionFactory factory = locator.createSessionFactory();
        ClientSession session = factory.createSession(
            batch.getString("username"), batch.getString("password"), false, transaction == null, true, false, 0)) {
      ClientProducer producer = session.createProducer(batch.getString("address"));
      for (JsonObject spec : Messages.objects(batch.getJsonArray("messages"))) {
        producer.send(Messages.core(session, spec).setRoutingType(multicast(batch) ? RoutingType.MULTICAST : RoutingType.ANYCAST));
        ids.add(null);
      }
      if ("commit".equals(transaction)) session.commit();
      if ("rollback".equals(transaction)) session.rollback();
    }
    return ids;
  }

  static boolean multicast(JsonObject batch) {
    return batch.getString("routing", "anycast").equals("multicast");
  }
}
