# Spring AMQP's RepublishMessageRecoverer, and Spring Cloud Stream's RabbitMQ binder, which writes
# the same headers. Neither names a queue.
dialects:
  spring-amqp:
    brokers: [rabbitmq]
    when: &marks [header.x-exception-stacktrace, header.x-exception-message, header.x-original-routingKey]
    unless: &binder {from: delivery.exchange, match: "*DLX", when: {from: dead_letter_queue, match: "*.dlq"}}
    origin:
      - {from: delivery.routing_key, if_exists: true, when: {from: dead_letter_queue, match: "*.dlq"}}
      - {from: dead_letter_queue, match: "{}.dlq", if_exists: true}
    <<: &failure
      exchange: header.x-original-exchange
      routing_key: header.x-original-routingKey
      reason: error
      text: header.x-exception-message
      trace: header.x-exception-stacktrace
    strip_always: [x-exception-message, x-exception-stacktrace, x-original-exchange,
                   x-original-routingKey, retry-count]

  spring-cloud-stream:
    brokers: [rabbitmq]
    when: {<<: *binder, when: {from: dead_letter_queue, match: "*.dlq", when: *marks}}
    # Queues may share a dead-letter queue, as partitions do, but each sends under its own name.
    origin:
      - delivery.routing_key
      - {from: dead_letter_queue, match: "{}.dlq"}
    <<: *failure
