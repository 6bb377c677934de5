// A transacted consumer of one queue, which does what each line of JSON on stdin says and answers
// with a line. A rollback dead-letters the message. Arguments: port, password, queue, its DLQ.

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import javax.jms.Session;
import javax.jms.TextMessage;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQQueue;

public class JmsConsumer {
    final ActiveMQConnectionFactory factory;
    final ActiveMQQueue queue, dead;
    ActiveMQConnection connection;
    Session taking, sending;
    MessageConsumer consumer;

    JmsConsumer(String[] arguments) {
        factory = new ActiveMQConnectionFactory("dlo", arguments[1], "tcp://127.0.0.1:" + arguments[0]);
        factory.setWatchTopicAdvisories(false);
        factory.getRedeliveryPolicy().setMaximumRedeliveries(0);
        // A message that it held without having taken it would count as redelivered, and die.
        factory.getPrefetchPolicy().setQueuePrefetch(0);
        queue = new ActiveMQQueue(arguments[2]);
        dead = new ActiveMQQueue(arguments[3]);
    }

    void connect() throws JMSException {
        connection = (ActiveMQConnection) factory.createConnection();
        connection.start();
        taking = connection.createSession(true, Session.SESSION_TRANSACTED);
        sending = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        consumer = taking.createConsumer(queue);
    }

    void send(JsonNode order) throws JMSException {
        var message = sending.createTextMessage(order.get("body").asText());
        message.setJMSCorrelationID(order.get("correlation_id").textValue());
        for (var headers = order.get("headers").fields(); headers.hasNext(); ) {
            var header = headers.next();
            message.setStringProperty(header.getKey(), header.getValue().asText());
        }
        var producer = sending.createProducer(queue);
        producer.send(message);
        producer.close();
    }

    Object take() throws JMSException {
        var message = (TextMessage) consumer.receiveNoWait();
        if (message == null) return null;
        var headers = new TreeMap<Object, String>();
        for (Object name : Collections.list((java.util.Enumeration<?>) message.getPropertyNames()))
            headers.put(name, message.getStringProperty((String) name));
        String correlationId = Objects.toString(message.getJMSCorrelationID(), "");
        return Map.of("body", message.getText(), "id", message.getJMSMessageID(),
                "correlation_id", correlationId, "headers", headers);
    }

    Object run(JsonNode order) throws JMSException {
        switch (order.get("do").asText()) {
            case "connect" -> connect();
            case "close" -> connection.close();
            case "send" -> send(order);
            case "commit" -> taking.commit();
            case "roll back" -> taking.rollback();
            case "take" -> {
                return take();
            }
            case "is empty" -> {
                return Depth.of(connection, queue) == 0 && Depth.of(connection, dead) == 0;
            }
            default -> throw new IllegalArgumentException(order.toString());
        }
        return null;
    }

    public static void main(String[] arguments) throws Exception {
        var json = new JsonMapper();
        var consumer = new JmsConsumer(arguments);
        var lines = new BufferedReader(new InputStreamReader(System.in));
        try {
            for (String line; (line = lines.readLine()) != null; )
                System.out.println(json.writeValueAsString(consumer.run(json.readTree(line))));
        } catch (JMSException failure) {
            failure.printStackTrace();
        }
        // The connection's threads would keep it running.
        System.exit(0);
    }
}
