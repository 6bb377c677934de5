// Artemis's own client sends two texts, and rolls them back until the broker gives them up.
// Arguments: port, password, queue.

import javax.jms.JMSContext;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

public class CoreFailure {
    static final int MAX_DELIVERY_ATTEMPTS = 10;

    public static void main(String[] arguments) {
        try (var factory = new ActiveMQConnectionFactory("tcp://127.0.0.1:" + arguments[0]);
                var context = factory.createContext("dlo", arguments[1], JMSContext.SESSION_TRANSACTED)) {
            var queue = context.createQueue(arguments[2]);
            context.createProducer().setProperty("tenant", "acme").send(queue, "pay 7").send(queue, "pay 8");
            context.commit();
            var consumer = context.createConsumer(queue);
            for (int attempt = 0; attempt < MAX_DELIVERY_ATTEMPTS; attempt++) {
                consumer.receive(120_000);
                consumer.receive(120_000);
                context.rollback();
            }
        }
    }
}
