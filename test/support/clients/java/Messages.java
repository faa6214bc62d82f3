import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.jms.*;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.json.*;

/** Builds messages from their descriptions, which java.ts defines. */
class Messages {
  static Message jms(Session session, JsonObject spec) throws JMSException {
    Message message = withBody(session, spec);
    for (var property : values(spec, "properties").entrySet()) message.setObjectProperty(property.getKey(), property.getValue());
    if (spec.containsKey("correlationId")) message.setJMSCorrelationID(spec.getString("correlationId"));
    if (spec.containsKey("type")) message.setJMSType(spec.getString("type"));
    if (spec.containsKey("replyTo")) message.setJMSReplyTo(session.createQueue(spec.getString("replyTo")));
    if (spec.containsKey("groupId")) message.setStringProperty("JMSXGroupID", spec.getString("groupId"));
    return message;
  }

  static Message withBody(Session session, JsonObject spec) throws JMSException {
    if (spec.containsKey("text")) return session.createTextMessage(spec.getString("text", null));
    if (spec.containsKey("object")) return session.createObjectMessage(serializable(spec.getString("object", null)));
    if (spec.containsKey("bytes")) {
      BytesMessage message = session.createBytesMessage();
      message.writeBytes(bytes(spec));
      return message;
    }
    if (spec.containsKey("map")) {
      MapMessage message = session.createMapMessage();
      for (var entry : values(spec, "map").entrySet()) message.setObject(entry.getKey(), entry.getValue());
      return message;
    }
    if (spec.containsKey("stream")) {
      StreamMessage message = session.createStreamMessage();
      for (JsonObject element : objects(spec.getJsonArray("stream"))) message.writeObject(value(element));
      return message;
    }
    return session.createMessage();
  }

  /** Untyped: nothing tells a consumer how to read the body. */
  static ClientMessage core(ClientSession session, JsonObject spec) {
    for (String key : List.of("map", "stream", "object")) {
      if (spec.containsKey(key)) throw new IllegalArgumentException("The CORE API has no " + key + " body");
    }
    ClientMessage message = session.createMessage(spec.getBoolean("persistent", true));
    if (spec.containsKey("text")) message.getBodyBuffer().writeNullableSimpleString(SimpleString.of(spec.getString("text", null)));
    if (spec.containsKey("bytes")) message.getBodyBuffer().writeBytes(bytes(spec));
    values(spec, "properties").forEach(message::putObjectProperty);
    if (spec.containsKey("correlationId")) message.setCorrelationID(spec.getString("correlationId"));
    if (spec.containsKey("type")) message.putStringProperty("JMSType", spec.getString("type"));
    if (spec.containsKey("replyTo")) message.setReplyTo(SimpleString.of(spec.getString("replyTo")));
    if (spec.containsKey("groupId")) message.setGroupID(spec.getString("groupId"));
    if (ttl(spec) > 0) message.setExpiration(System.currentTimeMillis() + ttl(spec));
    message.setPriority((byte) spec.getInt("priority", 4));
    return message;
  }

  /** A list, because a client may send a bare String as text. */
  static ArrayList<String> serializable(String text) {
    return text == null ? null : new ArrayList<>(List.of(text));
  }

  static long ttl(JsonObject spec) {
    return spec.containsKey("ttl") ? spec.getJsonNumber("ttl").longValue() : 0;
  }

  static byte[] bytes(JsonObject holder) {
    return Base64.getDecoder().decode(holder.getString("bytes"));
  }

  static Map<String, Object> values(JsonObject spec, String key) {
    Map<String, Object> values = new LinkedHashMap<>();
    if (!spec.containsKey(key)) return values;
    JsonObject described = spec.getJsonObject(key);
    for (String name : described.keySet()) values.put(name, value(described.getJsonObject(name)));
    return values;
  }

  static Object value(JsonObject typed) {
    String type = typed.keySet().iterator().next();
    return switch (type) {
      case "boolean" -> typed.getBoolean(type);
      case "byte" -> Byte.valueOf(typed.getJsonNumber(type).toString());
      case "short" -> Short.valueOf(typed.getJsonNumber(type).toString());
      case "int" -> Integer.valueOf(typed.getJsonNumber(type).toString());
      case "long" -> Long.valueOf(typed.getString(type));
      case "float" -> Float.valueOf(typed.getJsonNumber(type).toString());
      case "double" -> Double.valueOf(typed.getJsonNumber(type).toString());
      case "string" -> typed.getString(type, null);
      case "bytes" -> bytes(typed);
      default -> throw new IllegalArgumentException("Unknown type " + type);
    };
  }

  static List<JsonObject> objects(JsonArray array) {
    List<JsonObject> objects = new ArrayList<>();
    for (int index = 0; index < array.size(); index++) objects.add(array.getJsonObject(index));
    return objects;
  }
}
