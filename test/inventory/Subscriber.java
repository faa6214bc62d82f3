import javax.jms.*;

/** Makes JMS durable subscriptions and leaves them. Arguments: port, user, password, topic, a word for their names. */
public class Subscriber {
  public static void main(String[] args) throws Exception {
    String server = "127.0.0.1:" + args[0];
    String word = args[4];
    ConnectionFactory core = new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory("tcp://" + server);
    ConnectionFactory qpid = new org.apache.qpid.jms.JmsConnectionFactory("amqp://" + server);
    subscribe(core, args, word + "-core.id", "s.n\\");
    subscribe(core, args, null, word + "-core.shared");
    subscribe(qpid, args, word + "-qpid", "plain");
    subscribe(qpid, args, word + "-qpid.id", "s.n");
    subscribe(qpid, args, null, word + "-qpid.shared");
    // The clients leave threads behind.
    System.exit(0);
  }

  static void subscribe(ConnectionFactory factory, String[] args, String clientId, String name) throws Exception {
    try (Connection connection = factory.createConnection(args[1], args[2])) {
      if (clientId != null) connection.setClientID(clientId);
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      Topic topic = session.createTopic(args[3]);
      if (clientId == null) session.createSharedDurableConsumer(topic, name);
      else session.createDurableConsumer(topic, name);
    }
  }
}
