# Watermill's PoisonQueue middleware. A handler's name is no consumer group, so it is not read.
dialects:
  watermill:
    brokers: [rabbitmq, kafka]
    when: [header.reason_poisoned, header.topic_poisoned]
    # On RabbitMQ a topic may be an exchange, with queues of other names.
    origin:
      - {from: header.topic_poisoned, if_exists: true, when: &amqp {from: header.subscriber_poisoned, match: amqp.*}}
      - {from: header.topic_poisoned, unless: *amqp}
    text:
      - {from: header.reason_poisoned, match: "{}, stacktrace: \n*"}
      - header.reason_poisoned
    trace: {from: header.reason_poisoned, match: "*, stacktrace: \n{}"}
    strip:
      - reason_poisoned
      - topic_poisoned
      - handler_poisoned
      - subscriber_poisoned
      - _watermill_requeuer_retries
