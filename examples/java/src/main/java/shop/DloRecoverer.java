package shop;

import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import com.rabbitmq.client.LongString;
import dlo.v1.Container;
import dlo.v1.DeadLetterServiceGrpc;
import dlo.v1.Header;
import dlo.v1.Reason;
import dlo.v1.ReportDeadLetterRequest;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.retry.MessageRecoverer;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.stereotype.Component;

/** Reports a message to dlo when its retries are used up. Spring then acknowledges it. */
@Component
public class DloRecoverer implements MessageRecoverer {
  private static final int ATTEMPTS = 5;
  private static final int DEADLINE_S = 10;
  private static final Set<Status.Code> PASSING =
      Set.of(
          Status.Code.UNAVAILABLE,
          Status.Code.UNKNOWN, // The connection closed while the request was being written.
          Status.Code.CANCELLED,
          Status.Code.DEADLINE_EXCEEDED,
          Status.Code.RESOURCE_EXHAUSTED);

  private final DeadLetterServiceGrpc.DeadLetterServiceBlockingStub client;

  DloRecoverer(@Value("${DLO_SERVER}") String server, @Value("${DLO_TOKEN:}") String token) {
    var headers = new Metadata();
    headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    var channel = Grpc.newChannelBuilder(server, InsecureChannelCredentials.create());
    channel.intercept(MetadataUtils.newAttachHeadersInterceptor(headers));
    client = DeadLetterServiceGrpc.newBlockingStub(channel.build());
  }

  @Override
  public void recover(Message message, Throwable error) {
    var request = request(message, error);
    for (int attempt = 1; ; attempt++) {
      try {
        client.withDeadlineAfter(DEADLINE_S, TimeUnit.SECONDS).reportDeadLetter(request);
        return;
      } catch (StatusRuntimeException refusal) {
        if (attempt == ATTEMPTS || !PASSING.contains(refusal.getStatus().getCode())) {
          throw new ImmediateRequeueAmqpException("dlo did not store the message", refusal);
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(250L << attempt));
      }
    }
  }

  private static ReportDeadLetterRequest request(Message message, Throwable error) {
    var properties = message.getMessageProperties();
    var request = ReportDeadLetterRequest.newBuilder().setIdempotencyKey(idempotencyKey(message));
    var letter = request.getLetterBuilder();
    letter.getOriginBuilder()
        .setQueue(properties.getConsumerQueue())
        .setExchange(properties.getReceivedExchange())
        .setRoutingKey(properties.getReceivedRoutingKey());
    var copy = letter.getMessageBuilder()
        .setId(requireNonNullElse(properties.getMessageId(), ""))
        .setCorrelationId(requireNonNullElse(properties.getCorrelationId(), ""))
        .setReplyTo(requireNonNullElse(properties.getReplyTo(), ""))
        .setType(requireNonNullElse(properties.getType(), ""))
        .setContentType(requireNonNullElse(properties.getContentType(), ""))
        .setContentEncoding(requireNonNullElse(properties.getContentEncoding(), ""))
        .setBody(ByteString.copyFrom(message.getBody()));
    properties.getHeaders().forEach((name, value) -> addHeader(copy, name, value, 0));

    var root = NestedExceptionUtils.getMostSpecificCause(error);
    var trace = new StringWriter();
    error.printStackTrace(new PrintWriter(trace));
    letter.getFailureBuilder()
        .setReason(Reason.REASON_ERROR)
        .setType(root.getClass().getName())
        .setText(requireNonNullElse(root.getMessage(), ""))
        .setStackTrace(trace.toString());
    return request.build();
  }

  /** A redelivery repeats it. A replay that fails again, or a message with no id, has a new one. */
  private static String idempotencyKey(Message message) {
    String id = message.getMessageProperties().getMessageId();
    if (id == null || id.isEmpty()) {
      return UUID.randomUUID().toString();
    }
    Object replay = message.getMessageProperties().getHeaders().getOrDefault("x-dlo-replay", "");
    return id + "/" + replay + "/" + UUID.nameUUIDFromBytes(message.getBody());
  }

  /** The members of a table or an array follow it, one level deeper. */
  private static void addHeader(dlo.v1.Message.Builder copy, String name, Object value, int depth) {
    Header.Builder header = copy.addHeadersBuilder().setName(name).setDepth(depth);
    if (value instanceof String || value instanceof LongString) header.setText(value.toString());
    else if (value instanceof byte[] v) header.setBytes(ByteString.copyFrom(v));
    else if (value instanceof Boolean v) header.setBoolean(v);
    else if (value instanceof Byte v) header.setInt8(v);
    else if (value instanceof Short v) header.setInt16(v);
    else if (value instanceof Integer v) header.setInt32(v);
    else if (value instanceof Long v) header.setInt64(v);
    else if (value instanceof Float v) header.setFloatBits(Float.floatToRawIntBits(v));
    else if (value instanceof Double v) header.setDoubleBits(Double.doubleToRawLongBits(v));
    else if (value instanceof Date v) header.setTimestamp(v.getTime() / 1000);
    else if (value instanceof BigDecimal v) {
      header.getDecimalBuilder().setScale(v.scale()).setDigits(v.unscaledValue().intValue());
    } else if (value instanceof Map<?, ?> table) {
      header.setContainer(Container.CONTAINER_TABLE);
      table.forEach((key, member) -> addHeader(copy, key.toString(), member, depth + 1));
    } else if (value instanceof List<?> array) {
      header.setContainer(Container.CONTAINER_ARRAY);
      array.forEach(member -> addHeader(copy, "", member, depth + 1));
    }
  }
}
