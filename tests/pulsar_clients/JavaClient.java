// An application on Pulsar's Java client that does what each line of JSON on stdin says, and answers with a line.

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.CompressionType;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.ConsumerBuilder;
import org.apache.pulsar.client.api.DeadLetterPolicy;
import org.apache.pulsar.client.api.HashingScheme;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.SubscriptionType;
import org.apache.pulsar.client.api.schema.GenericObject;
import org.apache.pulsar.common.schema.SchemaInfo;
import org.apache.pulsar.common.schema.SchemaType;

public class JavaClient {
    static final int PATIENCE_MS = 120_000;
    static final HexFormat HEX = HexFormat.of();

    // They stay until "hang up", because a consumer writes its dead letters in the background.
    static final List<Consumer<?>> failing = new ArrayList<>();

    final PulsarClient client;
    final JsonNode order;
    final String topic;
    final int count;

    JavaClient(PulsarClient client, JsonNode order) {
        this.client = client;
        this.order = order;
        topic = order.path("topic").asText();
        count = order.path("count").asInt();
    }

    Schema<?> schema() {
        var schema = order.path("schema");
        if (schema.isMissingNode()) return Schema.BYTES;
        if (schema.get("type").asText().equals("AUTO_CONSUME")) return Schema.AUTO_CONSUME();
        byte[] definition = schema.has("definition") ? schema.get("definition").toString().getBytes(UTF_8) : new byte[0];
        var type = SchemaType.valueOf(schema.get("type").asText());
        return Schema.getSchema(SchemaInfo.builder().name("test").type(type).schema(definition).properties(Map.of()).build());
    }

    Object send() throws Exception {
        var builder = client.newProducer(order.has("schema") ? Schema.AUTO_PRODUCE_BYTES(schema()) : Schema.BYTES)
                .topic(topic)
                .blockIfQueueFull(true)
                .enableBatching(order.path("batched").asBoolean())
                .batchingMaxPublishDelay(PATIENCE_MS, MILLISECONDS)
                .sendTimeout(0, MILLISECONDS)
                .hashingScheme(HashingScheme.valueOf(order.path("hashing").asText("JavaStringHash")))
                .compressionType(CompressionType.valueOf(order.path("compression").asText("NONE")))
                .compressionMinMsgBodySize(0);
        if (order.has("chunk_bytes")) builder.enableChunking(true).chunkMaxMessageSize(order.get("chunk_bytes").asInt());
        try (var producer = builder.create()) {
            var receipts = new ArrayList<CompletableFuture<?>>();
            for (JsonNode json : order.get("messages")) {
                var message = producer.newMessage().value(json.get("content").isNull() ? null : bytes(json, "content"));
                if (json.has("partition_key")) message.key(json.get("partition_key").textValue());
                if (json.has("key_bytes")) message.keyBytes(bytes(json, "key_bytes"));
                if (json.has("ordering_key")) message.orderingKey(bytes(json, "ordering_key"));
                if (json.has("event_timestamp")) message.eventTime(json.get("event_timestamp").asLong());
                json.path("properties").properties().forEach(each -> message.property(each.getKey(), each.getValue().asText()));
                receipts.add(message.sendAsync());
            }
            producer.flush();
            for (var receipt : receipts) receipt.get();
        }
        return null;
    }

    static byte[] bytes(JsonNode json, String name) {
        return HEX.parseHex(json.get(name).asText());
    }

    ConsumerBuilder<?> consumer() {
        return client.newConsumer(schema())
                .topic(topic)
                .subscriptionName(order.get("subscription").asText())
                .subscriptionType(SubscriptionType.Shared)
                .subscriptionInitialPosition(SubscriptionInitialPosition.Earliest)
                .acknowledgmentGroupTime(0, MILLISECONDS);
    }

    static Message<?> next(Consumer<?> consumer) throws Exception {
        var message = consumer.receive(PATIENCE_MS, MILLISECONDS);
        if (message == null) throw new IllegalStateException("too few messages came");
        return message;
    }

    // Refuses each message twice, which is once more than its policy allows.
    Object fail() throws Exception {
        boolean later = order.path("later").asBoolean();
        var policy = DeadLetterPolicy.builder().maxRedeliverCount(1).deadLetterTopic(order.get("dead_letters").asText());
        var consumer = consumer()
                .enableRetry(later)
                .deadLetterPolicy(policy.build())
                .negativeAckRedeliveryDelay(100, MILLISECONDS)
                .subscribe();
        failing.add(consumer);
        var seen = new ArrayList<Object>();
        for (int i = 0; i < 2 * count; i++) {
            var message = next(consumer);
            seen.add(describe(message));
            if (later) consumer.reconsumeLater(message, 1, MILLISECONDS);
            else consumer.negativeAcknowledge(message);
        }
        return seen;
    }

    Object hangUp() throws Exception {
        for (var consumer : failing) consumer.close();
        failing.clear();
        return null;
    }

    Object receive() throws Exception {
        try (var consumer = consumer().isAckReceiptEnabled(true).subscribe()) {
            var seen = new ArrayList<Object>();
            while (seen.size() < count) {
                var message = next(consumer);
                seen.add(describe(message));
                consumer.acknowledge(message);
            }
            return seen;
        }
    }

    Object describe(Message<?> message) {
        var seen = new HashMap<String, Object>();
        seen.put("topic", message.getTopicName());
        seen.put("content", hex(message.getData()));
        seen.put("partition_key", message.getKey());
        seen.put("key_bytes", message.hasBase64EncodedKey() ? hex(message.getKeyBytes()) : null);
        seen.put("ordering_key", hex(message.getOrderingKey()));
        seen.put("event_timestamp", message.getEventTime());
        seen.put("properties", message.getProperties());
        seen.put("schema_version", hex(message.getSchemaVersion()));
        if (order.has("schema")) {
            Object value = message.getValue();
            seen.put("value", String.valueOf(value instanceof GenericObject typed ? typed.getNativeObject() : value));
        }
        return seen;
    }

    static String hex(byte[] bytes) {
        return bytes == null ? null : HEX.formatHex(bytes);
    }

    Object run() throws Exception {
        return switch (order.get("do").asText()) {
            case "send" -> send();
            case "fail" -> fail();
            case "hang up" -> hangUp();
            case "receive" -> receive();
            default -> throw new IllegalArgumentException(order.get("do").asText());
        };
    }

    public static void main(String[] arguments) throws Exception {
        var answers = System.out;
        System.setOut(System.err); // The client logs there.
        var json = JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
        var lines = new BufferedReader(new InputStreamReader(System.in));
        try (var client = PulsarClient.builder().serviceUrl(arguments[0]).operationTimeout(PATIENCE_MS, MILLISECONDS).build()) {
            for (String line; (line = lines.readLine()) != null; ) {
                Map<String, Object> answer;
                try {
                    answer = Collections.singletonMap("result", new JavaClient(client, json.readTree(line)).run());
                } catch (Exception failure) {
                    answer = Map.of("error", List.of(failure.toString(), String.valueOf(failure.getCause())));
                }
                answers.println(json.writeValueAsString(answer));
            }
        }
    }
}
