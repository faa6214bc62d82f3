/** Runs a broker from bare jars, with Jolokia where the distribution's console has it. It takes the etc/ directory. */
export const LAUNCHER_SOURCE = `
import java.nio.file.*;
import java.util.*;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.spi.core.security.ActiveMQJAASSecurityManager;
import org.jolokia.jvmagent.JolokiaServer;
import org.jolokia.jvmagent.JolokiaServerConfig;

public class Launcher {
  public static void main(String[] args) {
    try {
      start(Path.of(args[0]));
      Thread.currentThread().join();
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  static void start(Path etc) throws Exception {
    EmbeddedActiveMQ broker = new EmbeddedActiveMQ();
    broker.setConfigResourcePath(etc.resolve("broker.xml").toUri().toString());
    Path properties = etc.resolve("broker.properties");
    if (Files.exists(properties)) broker.setPropertiesResourcePath(properties.toString());
    broker.setSecurityManager(new ActiveMQJAASSecurityManager("activemq"));
    broker.start();
    // Half of a pair goes on starting in the background.
    boolean isPaired = broker.getConfiguration().getHAPolicyConfiguration() != null
        && !broker.getConfiguration().getHAPolicyConfiguration().getType().name().equals("PRIMARY_ONLY");
    if (!isPaired && !broker.getActiveMQServer().isStarted()) throw new IllegalStateException("The broker did not start.");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      try {
        broker.stop();
      } catch (Exception failure) {
        failure.printStackTrace();
      }
    }));

    // As a -javaagent, Jolokia would wait for ever for the distribution's management guard.
    Map<String, String> options = new HashMap<>();
    for (String line : Files.readAllLines(etc.resolve("jolokia.options"))) {
      String[] pair = line.split("=", 2);
      options.put(pair[0], pair[1]);
    }
    new JolokiaServer(new JolokiaServerConfig(options)).start();
  }
}
`;
