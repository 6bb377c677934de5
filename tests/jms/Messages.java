// JMS messages to and from JSON. A typed value is [type, text]; bytes are in hex.

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.jms.BytesMessage;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.MapMessage;
import javax.jms.Message;
import javax.jms.MessageEOFException;
import javax.jms.ObjectMessage;
import javax.jms.Session;
import javax.jms.StreamMessage;
import javax.jms.TextMessage;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;

final class Messages {
    static Destination destination(String name) {
        return ActiveMQDestination.createDestination(name, ActiveMQDestination.QUEUE_TYPE);
    }

    static Object parse(JsonNode typed) {
        String text = typed.get(1).asText();
        return switch (typed.get(0).asText()) {
            case "Boolean" -> Boolean.valueOf(text);
            case "Byte" -> Byte.valueOf(text);
            case "Character" -> text.charAt(0);
            case "Short" -> Short.valueOf(text);
            case "Integer" -> Integer.valueOf(text);
            case "Long" -> Long.valueOf(text);
            case "Float" -> Float.valueOf(text);
            case "Double" -> Double.valueOf(text);
            case "byte[]" -> HexFormat.of().parseHex(text);
            default -> text;
        };
    }

    static List<String> typed(Object value) {
        if (value == null) return List.of("null", "");
        String text = value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value.toString();
        return List.of(value.getClass().getSimpleName(), text);
    }

    static Message withBody(Session session, String kind, JsonNode body) throws JMSException {
        switch (kind) {
            case "text":
                return session.createTextMessage(body.textValue());
            case "bytes":
                var bytes = session.createBytesMessage();
                bytes.writeBytes(HexFormat.of().parseHex(body.asText()));
                return bytes;
            case "zeros":
                var zeros = session.createBytesMessage();
                zeros.writeBytes(new byte[body.asInt()]);
                return zeros;
            case "map":
                var map = session.createMapMessage();
                for (var names = body.fieldNames(); names.hasNext(); ) {
                    String name = names.next();
                    map.setObject(name, parse(body.get(name)));
                }
                return map;
            case "object":
                return session.createObjectMessage(new ArrayList<>(List.of(body.asText())));
            case "stream":
                var stream = session.createStreamMessage();
                for (JsonNode value : body) stream.writeObject(parse(value));
                return stream;
            default:
                return session.createMessage();
        }
    }

    static Message create(Session session, JsonNode json) throws JMSException {
        Message message = withBody(session, json.path("kind").asText("text"), json.path("body"));
        message.setJMSCorrelationID(json.path("correlation_id").textValue());
        message.setJMSType(json.path("type").textValue());
        if (json.has("reply_to")) message.setJMSReplyTo(destination(json.get("reply_to").asText()));
        JsonNode properties = json.path("properties");
        for (var names = properties.fieldNames(); names.hasNext(); ) {
            String name = names.next();
            message.setObjectProperty(name, parse(properties.get(name)));
        }
        return message;
    }

    static Object body(Message message) throws JMSException {
        if (message instanceof TextMessage text) return text.getText();
        if (message instanceof ObjectMessage object) return object.getObject();
        if (message instanceof BytesMessage bytes) {
            var all = new byte[(int) bytes.getBodyLength()];
            bytes.readBytes(all);
            return HexFormat.of().formatHex(all);
        }
        if (message instanceof MapMessage map) {
            var entries = new TreeMap<String, Object>();
            for (Object name : Collections.list((java.util.Enumeration<?>) map.getMapNames()))
                entries.put((String) name, typed(map.getObject((String) name)));
            return entries;
        }
        if (message instanceof StreamMessage stream) {
            var values = new ArrayList<Object>();
            try {
                while (true) values.add(typed(stream.readObject()));
            } catch (MessageEOFException end) {
                return values;
            }
        }
        return null;
    }

    // All that a consumer can see, apart from the counts of deliveries.
    static Map<String, Object> describe(Message message) throws JMSException {
        var properties = new TreeMap<String, Object>();
        for (Object name : Collections.list((java.util.Enumeration<?>) message.getPropertyNames()))
            properties.put((String) name, typed(message.getObjectProperty((String) name)));
        var own = (ActiveMQMessage) message;
        var seen = new TreeMap<String, Object>();
        seen.put("class", message.getClass().getSimpleName());
        seen.put("body", body(message));
        seen.put("properties", properties);
        seen.put("id", message.getJMSMessageID());
        seen.put("correlation_id", message.getJMSCorrelationID());
        seen.put("type", message.getJMSType());
        seen.put("reply_to", message.getJMSReplyTo() == null ? null : message.getJMSReplyTo().toString());
        seen.put("priority", message.getJMSPriority());
        seen.put("timestamp", message.getJMSTimestamp());
        seen.put("expiration", message.getJMSExpiration());
        seen.put("persistent", own.isPersistent());
        seen.put("compressed", own.isCompressed());
        seen.put("group", own.getGroupID());
        seen.put("group_sequence", own.getGroupSequence());
        return seen;
    }
}
