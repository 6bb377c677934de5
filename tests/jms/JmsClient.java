// A JMS application that does what each line of JSON on stdin says, and answers with a line.

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.Queue;
import javax.jms.Session;
import javax.jms.TextMessage;
import javax.jms.Topic;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;

public class JmsClient {
    static final long PATIENCE_MS = 120_000;

    static final List<AutoCloseable> listening = new ArrayList<>();

    final JsonNode order;
    final ActiveMQConnection connection;
    final Destination destination;
    final int count;

    JmsClient(JsonNode order) throws JMSException {
        var factory = new ActiveMQConnectionFactory(order.get("url").asText());
        factory.setTrustAllPackages(true);
        factory.setWatchTopicAdvisories(false);
        factory.setUseCompression(order.path("compress").asBoolean());
        factory.setClientID(order.path("subscriber").textValue());
        factory.getRedeliveryPolicy().setMaximumRedeliveries(order.path("redeliveries").asInt(0));
        factory.getRedeliveryPolicy().setInitialRedeliveryDelay(0);
        factory.getRedeliveryPolicy().setRedeliveryDelay(0);
        this.order = order;
        connection = (ActiveMQConnection) factory.createConnection("dlo", order.get("password").asText());
        destination = Messages.destination(order.get("destination").asText());
        count = order.path("count").asInt();
        connection.start();
    }

    Session session() throws JMSException {
        return connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    }

    MessageConsumer consumer(Session session) throws JMSException {
        return order.has("subscriber")
                ? session.createDurableSubscriber((Topic) destination, "durable", order.path("selector").textValue(), false)
                : session.createConsumer(destination);
    }

    Object send() throws JMSException {
        var session = connection.createSession(true, Session.SESSION_TRANSACTED);
        var producer = session.createProducer(destination);
        for (JsonNode json : order.get("messages")) {
            int mode = json.path("persistent").asBoolean(true) ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT;
            producer.send(Messages.create(session, json), mode, json.path("priority").asInt(4), json.path("ttl_ms").asLong());
        }
        session.commit();
        return null;
    }

    // Throws at each delivery until the client gives the message up. Tells what it saw last.
    Object fail() throws Exception {
        int deliveries = order.path("redeliveries").asInt(0) + 1;
        var seen = Collections.synchronizedList(new ArrayList<Object>());
        var done = new CountDownLatch(count);
        var session = session();
        consumer(session).setMessageListener(message -> {
            try {
                if (message.getIntProperty("JMSXDeliveryCount") == deliveries) {
                    seen.add(Messages.describe(message));
                    done.countDown();
                }
            } catch (JMSException unreadable) {
                unreadable.printStackTrace();
            }
            throw new IllegalStateException(order.get("error").asText());
        });
        if (!done.await(PATIENCE_MS, TimeUnit.MILLISECONDS)) throw new JMSException("too few messages came");
        // Stopping waits for the listener to return, and so for the last message to be given up.
        connection.stop();
        return seen;
    }

    Object receive() throws JMSException {
        var consumer = consumer(session());
        var seen = new ArrayList<Object>();
        while (seen.size() < count) {
            Message message = consumer.receive(PATIENCE_MS);
            if (message == null) throw new JMSException("only " + seen.size() + " messages came");
            seen.add(Messages.describe(message));
        }
        return seen;
    }

    // Up to the first message that is no text.
    Object texts() throws JMSException {
        var session = connection.createSession(true, Session.SESSION_TRANSACTED);
        var consumer = session.createConsumer(destination);
        var texts = new ArrayList<String>();
        Message message;
        while ((message = consumer.receive(PATIENCE_MS)) instanceof TextMessage text) {
            texts.add(text.getText());
            if (texts.size() % 100 == 0) session.commit();
        }
        if (message == null) throw new JMSException("no end came after " + texts.size() + " texts");
        session.commit();
        return texts;
    }

    Object consumeAll() throws JMSException {
        var consumer = consumer(session());
        int taken = 0;
        while (consumer.receive(taken < count ? PATIENCE_MS : 200) != null) taken++;
        return taken;
    }

    // The usual way to empty a dead-letter queue. Tells how many seconds it took.
    Object move() throws JMSException {
        long start = System.nanoTime();
        var session = connection.createSession(false, Session.CLIENT_ACKNOWLEDGE);
        var consumer = session.createConsumer(destination);
        var producer = session.createProducer(Messages.destination(order.get("to").asText()));
        for (int i = 0; i < count; i++) {
            Message message = consumer.receive(PATIENCE_MS);
            producer.send(message);
            message.acknowledge();
        }
        return (System.nanoTime() - start) / 1e9;
    }

    // Subscribes on a second broker, which is bridged to this one.
    void listenOverBridge() throws Exception {
        var far = new BrokerService();
        far.setBrokerName("far");
        far.setPersistent(false);
        far.setUseJmx(false);
        var bridge = far.addNetworkConnector("static:(" + order.get("url").asText() + ")");
        bridge.setDuplex(true);
        bridge.setUserName("dlo");
        bridge.setPassword(order.get("password").asText());
        far.start();
        var local = new ActiveMQConnectionFactory("vm://far?create=false").createConnection();
        local.createSession(false, Session.AUTO_ACKNOWLEDGE).createConsumer(destination);
        listening.addAll(List.of(local::close, far::stop));
    }

    Object hangUp() throws Exception {
        for (AutoCloseable each : listening) each.close();
        listening.clear();
        return null;
    }

    Object run() throws Exception {
        // It stays subscribed, and takes nothing, until "hang up".
        if (order.get("do").asText().equals("listen")) {
            if (order.path("bridged").asBoolean()) listenOverBridge();
            else consumer(session());
            return listening.add(connection::close);
        }
        try {
            return switch (order.get("do").asText()) {
                case "send" -> send();
                case "fail" -> fail();
                case "receive" -> receive();
                case "texts" -> texts();
                case "depth" -> Depth.of(connection, (Queue) destination);
                case "count" -> consumeAll();
                case "hang up" -> hangUp();
                case "move" -> move();
                default -> throw new IllegalArgumentException(order.get("do").asText());
            };
        } finally {
            connection.close();
        }
    }

    public static void main(String[] arguments) throws Exception {
        var json = JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
        var lines = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = lines.readLine()) != null; ) {
            Map<String, Object> answer;
            try {
                answer = Collections.singletonMap("result", new JmsClient(json.readTree(line)).run());
            } catch (Exception failure) {
                answer = Map.of("error", List.of(failure.toString(), String.valueOf(failure.getCause())));
            }
            System.out.println(json.writeValueAsString(answer));
        }
    }
}
