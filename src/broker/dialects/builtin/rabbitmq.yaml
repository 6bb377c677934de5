# RabbitMQ's own bookkeeping. broker/rabbitmq/deaths.c reads it.
dialects:
  rabbitmq:
    brokers: [rabbitmq]
    strip_always: [x-death, x-first-death-*, x-last-death-*, x-delivery-count, x-acquired-count,
                   x-stream-offset, CC, BCC]
