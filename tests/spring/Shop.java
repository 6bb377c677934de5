// An order service with a bug, which dead-letters in the ways that Spring applications do.
package shop;

import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.amqp.core.BindingBuilder;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.DirectExchange;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.RetryInterceptorBuilder;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.BackOff;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.stereotype.Component;
import org.springframework.util.backoff.FixedBackOff;

@SpringBootApplication(proxyBeanMethods = false)
public class Shop {
    public static void main(String[] arguments) {
        SpringApplication.run(Shop.class, arguments);
    }

    /** Fails while the file named by shop.bug exists, and prints each attempt. */
    @Component
    static class Orders {
        private final Path bug;

        Orders(@Value("${shop.bug}") String bug) {
            this.bug = Path.of(bug);
        }

        @RabbitListener(queues = "order.pay.queue")
        void pay(String order) throws InterruptedException {
            if (order.startsWith("stuck")) {
                System.out.println("HELD pay " + order);
                while (Files.exists(bug)) {
                    Thread.sleep(20);
                }
            }
            handle("pay", order);
        }

        @RabbitListener(queues = "order.ship.queue", containerFactory = "republishing")
        void ship(String order) {
            handle("ship", order);
        }

        @RabbitListener(queues = "order.pack.queue", containerFactory = "republishingWithTrace")
        void pack(String order) {
            handle("pack", order);
        }

        @KafkaListener(topics = "invoices", groupId = "billing")
        void invoice(String order) {
            handle("invoice", order);
        }

        @RetryableTopic(attempts = "3", backOff = @BackOff(delay = 100, multiplier = 2))
        @KafkaListener(topics = "refunds", groupId = "refunding")
        void refund(String order) {
            handle("refund", order);
        }

        private void handle(String step, String order) {
            boolean broken = Files.exists(bug);
            System.out.println((broken ? "FAILED " : "DONE ") + step + " " + order);
            if (broken && order.startsWith("gift")) {
                throw new UnsupportedOperationException("cannot wrap " + order);
            }
            if (broken) {
                throw new IllegalStateException(order + " has no amount");
            }
        }
    }

    @Bean
    Declarables topology() {
        DirectExchange orders = new DirectExchange("order.exchange");
        DirectExchange dead = new DirectExchange("order.dlx");
        Queue pay = QueueBuilder.durable("order.pay.queue")
                .deadLetterExchange(dead.getName())
                .ttl(10_000)
                .maxLength(10)
                .build();
        Queue payDead = new Queue("order.pay.dlx.queue");
        Queue ship = new Queue("order.ship.queue");
        Queue shipDead = new Queue("order.ship.error.queue");
        Queue pack = new Queue("order.pack.queue");
        Queue packDead = new Queue("order.pack.queue.dlq");
        return new Declarables(orders, dead, pay, payDead, ship, shipDead, pack, packDead,
                BindingBuilder.bind(pack).to(orders).with("order.pack"),
                BindingBuilder.bind(packDead).to(dead).with("error.order.pack"),
                BindingBuilder.bind(pay).to(orders).with("order.pay"),
                BindingBuilder.bind(payDead).to(dead).with("order.pay"),
                BindingBuilder.bind(ship).to(orders).with("order.ship"),
                BindingBuilder.bind(shipDead).to(dead).with("error.order.ship"));
    }

    @Bean
    SimpleRabbitListenerContainerFactory republishing(
            ConnectionFactory connections, RabbitTemplate template) {
        return recoveringWith(new RepublishMessageRecoverer(template, "order.dlx"), connections);
    }

    @Bean
    SimpleRabbitListenerContainerFactory republishingWithTrace(
            ConnectionFactory connections, RabbitTemplate template) {
        var recoverer = new RepublishMessageRecoverer(template, "order.dlx");
        return recoveringWith(recoverer.includeStackTrace(true), connections);
    }

    private static SimpleRabbitListenerContainerFactory recoveringWith(
            RepublishMessageRecoverer recoverer, ConnectionFactory connections) {
        var factory = new SimpleRabbitListenerContainerFactory();
        factory.setConnectionFactory(connections);
        factory.setAdviceChain(
                RetryInterceptorBuilder.stateless().maxRetries(0).recoverer(recoverer).build());
        return factory;
    }

    @Bean
    DefaultErrorHandler kafkaErrors(KafkaTemplate<?, ?> template) {
        return new DefaultErrorHandler(
                new DeadLetterPublishingRecoverer(template), new FixedBackOff(0, 0));
    }

    /** Retry topics need one, to resume a paused partition. */
    @Bean
    TaskScheduler scheduler() {
        return new ThreadPoolTaskScheduler();
    }
}
