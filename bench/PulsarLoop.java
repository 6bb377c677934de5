// The usual way to keep Pulsar's dead letters: receive one, insert it, acknowledge it.
// Each line on stdin is "SUBSCRIPTION COUNT", and is answered with the seconds that those took.

import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.util.Scanner;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;

public class PulsarLoop {
    private static final String INSERT = """
            INSERT INTO dead_letter (idempotency_key, message_id, correlation_id, queue, cause, headers, body)
            VALUES (?, ?, ?, ?, ?, jsonb_object(?, ?), ?) ON CONFLICT DO NOTHING""";

    static void store(PreparedStatement insert, Message<byte[]> message) throws Exception {
        var properties = message.getProperties();
        insert.setString(1, message.getMessageId().toString());
        insert.setString(2, properties.get("ORIGIN_MESSAGE_ID"));
        insert.setString(3, message.getKey());
        insert.setString(4, properties.get("REAL_TOPIC"));
        insert.setInt(5, properties.get("REAL_TOPIC").hashCode());
        insert.setObject(6, properties.keySet().toArray(String[]::new));
        insert.setObject(7, properties.values().toArray(String[]::new));
        insert.setBytes(8, message.getData());
        insert.executeUpdate();
    }

    public static void main(String[] arguments) throws Exception {
        var answers = System.out;
        System.setOut(System.err); // The client logs there.
        try (var client = PulsarClient.builder().serviceUrl(arguments[0]).build();
                var database = DriverManager.getConnection(arguments[2], arguments[3], arguments[4]);
                var insert = database.prepareStatement(INSERT)) {
            for (var input = new Scanner(System.in); input.hasNext(); ) {
                var subscribing = client.newConsumer()
                        .topic(arguments[1])
                        .subscriptionName(input.next())
                        .subscriptionInitialPosition(SubscriptionInitialPosition.Earliest);
                try (var consumer = subscribing.subscribe()) {
                    long start = 0;
                    for (int left = input.nextInt(); left > 0; left--) {
                        var message = consumer.receive();
                        if (start == 0) start = System.nanoTime();
                        store(insert, message);
                        consumer.acknowledgeAsync(message);
                    }
                    answers.println((System.nanoTime() - start) / 1e9);
                }
            }
        }
    }
}
