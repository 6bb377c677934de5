package shop;

import java.nio.charset.StandardCharsets;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** A RabbitMQ consumer of payments. DloRecoverer reports the ones that it fails on. */
@SpringBootApplication
public class Consumer {
  private final DloConfirmer dlo;

  Consumer(DloConfirmer dlo) {
    this.dlo = dlo;
  }

  @RabbitListener(queues = "${QUEUE}")
  void pay(Message message) {
    int cents = Integer.parseInt(new String(message.getBody(), StandardCharsets.UTF_8));
    System.out.println("paid " + cents);
    dlo.confirm(message);
  }

  public static void main(String[] arguments) {
    SpringApplication.run(Consumer.class, arguments);
  }
}
