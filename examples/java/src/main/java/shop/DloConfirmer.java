package shop;

import dlo.v1.ConfirmReplaysRequest;
import dlo.v1.ReplayServiceGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.core.Message;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** Tells dlo that a message which it replayed has been processed. */
@Component
public class DloConfirmer {
  // The first call also loads gRPC and connects, which takes seconds on a busy machine.
  private static final int DEADLINE_S = 10;

  private final ReplayServiceGrpc.ReplayServiceBlockingStub client;

  DloConfirmer(@Value("${DLO_SERVER}") String server, @Value("${DLO_TOKEN:}") String token) {
    var headers = new Metadata();
    headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    var channel = Grpc.newChannelBuilder(server, InsecureChannelCredentials.create());
    channel.intercept(MetadataUtils.newAttachHeadersInterceptor(headers));
    client = ReplayServiceGrpc.newBlockingStub(channel.build());
  }

  /** Call it once the work is committed. It never throws: the message must not fail now. */
  public void confirm(Message message) {
    Object mark = message.getMessageProperties().getHeaders().get("x-dlo-replay");
    if (mark == null) {
      return;
    }
    var request = ConfirmReplaysRequest.newBuilder().addMarks(mark.toString()).build();
    try {
      client.withDeadlineAfter(DEADLINE_S, TimeUnit.SECONDS).confirmReplays(request);
    } catch (StatusRuntimeException refusal) {
      LoggerFactory.getLogger(getClass()).warn("not confirmed: {}: {}", mark, refusal.getMessage());
    }
  }
}
