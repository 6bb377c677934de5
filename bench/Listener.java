// The baseline for drains: Spring listeners that insert each dead letter by JDBC.
// A line on standard input, such as "start rabbit" or "stop kafka", is obeyed and then echoed.
package bench;

import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Scanner;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.Lifecycle;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;

@SpringBootApplication(proxyBeanMethods = false)
public class Listener {
    private static final String INSERT = """
            INSERT INTO dead_letter (idempotency_key, message_id, correlation_id, queue, cause,
                                     error_type, error_text, stack_trace, headers, body)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, jsonb_object(?, ?), ?) ON CONFLICT DO NOTHING""";

    private final JdbcTemplate database;

    Listener(JdbcTemplate database) {
        this.database = database;
    }

    public static void main(String[] arguments) {
        try (var context = SpringApplication.run(Listener.class, arguments)) {
            for (var input = new Scanner(System.in); input.hasNext(); ) {
                String verb = input.next();
                String broker = input.next();
                Lifecycle listener = broker.startsWith("rabbit")
                        ? context.getBean(RabbitListenerEndpointRegistry.class)
                                .getListenerContainer(broker)
                        : context.getBean(KafkaListenerEndpointRegistry.class)
                                .getListenerContainer(broker);
                if (verb.equals("start")) {
                    listener.start();
                } else {
                    listener.stop();
                }
                System.out.println(verb + " " + broker);
            }
        }
    }

    @RabbitListener(id = "rabbit", queues = "${source}", concurrency = "5", autoStartup = "false")
    void fromRabbit(Message message) {
        var properties = message.getMessageProperties();
        var headers = new LinkedHashMap<String, String>();
        properties.getHeaders().forEach((name, value) -> headers.put(name, value.toString()));
        insert(properties.getMessageId(), properties.getCorrelationId(),
                headers.remove("x-original-routingKey"), headers.remove("x-exception-message"),
                headers.remove("x-exception-stacktrace"), headers, message.getBody());
    }

    @RabbitListener(id = "rabbit-alone", queues = "${source}", autoStartup = "false")
    void fromRabbitAlone(Message message) {
        fromRabbit(message);
    }

    @KafkaListener(id = "kafka", topics = "${source}", concurrency = "5", autoStartup = "false")
    void fromKafka(ConsumerRecord<String, String> record) {
        var headers = new LinkedHashMap<String, String>();
        record.headers().forEach(
                each -> headers.put(each.key(), new String(each.value(), StandardCharsets.UTF_8)));
        headers.remove("kafka_dlt-original-partition"); // Binary, which jsonb refuses.
        headers.remove("kafka_dlt-original-offset");
        insert(record.partition() + "-" + record.offset(), record.key(),
                headers.remove("kafka_dlt-original-topic"),
                headers.remove("kafka_dlt-exception-message"),
                headers.remove("kafka_dlt-exception-stacktrace"), headers,
                record.value().getBytes(StandardCharsets.UTF_8));
    }

    private void insert(String id, String correlationId, String queue, String text, String trace,
            Map<String, String> headers, byte[] body) {
        String[] lines = trace.split("\n", 3);
        String type = lines[0].substring(0, lines[0].indexOf(':'));
        database.update(INSERT, id, id, correlationId, queue, lines[1].hashCode(), type, text, trace,
                headers.keySet().toArray(String[]::new), headers.values().toArray(String[]::new),
                body);
    }
}
