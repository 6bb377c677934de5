# Spring Kafka's DeadLetterPublishingRecoverer, its retry topics, and Spring Cloud Stream's binder.
dialects:
  spring-kafka:
    brokers: [kafka]
    when: [header.kafka_dlt-original-topic, header.kafka_dlt-exception-fqcn, header.kafka_dlt-key-exception-fqcn]
    origin: header.kafka_dlt-original-topic
    partition: {from: header.kafka_dlt-original-partition, as: big_endian}
    offset: {from: header.kafka_dlt-original-offset, as: big_endian}
    consumer: header.kafka_dlt-original-consumer-group
    reason: error
    type: [header.kafka_dlt-exception-cause-fqcn, header.kafka_dlt-exception-fqcn, header.kafka_dlt-key-exception-fqcn]
    text: [header.kafka_dlt-exception-message, header.kafka_dlt-key-exception-message]
    trace: [header.kafka_dlt-exception-stacktrace, header.kafka_dlt-key-exception-stacktrace]
    strip_always: [kafka_dlt-*, kafka_deliveryAttempt, springDeserializerExceptionKey,
                   springDeserializerExceptionValue]

  spring-kafka-retry:
    brokers: [kafka]
    when: [header.kafka_original-topic, header.kafka_exception-fqcn, header.kafka_key-exception-fqcn]
    origin: header.kafka_original-topic
    partition: {from: header.kafka_original-partition, as: big_endian}
    offset: {from: header.kafka_original-offset, as: big_endian}
    consumer: header.kafka_dlt-original-consumer-group
    reason: error
    type: [header.kafka_exception-cause-fqcn, header.kafka_exception-fqcn, header.kafka_key-exception-fqcn]
    text: [header.kafka_exception-message, header.kafka_key-exception-message]
    trace: [header.kafka_exception-stacktrace, header.kafka_key-exception-stacktrace]
    next_attempt: {from: header.retry_topic-attempts, as: big_endian}
    strip_always: [kafka_original-*, kafka_exception-*, kafka_key-exception-*, retry_topic-*]

  spring-cloud-stream:
    brokers: [kafka]
    when: header.x-original-topic
    origin: header.x-original-topic
    partition: {from: header.x-original-partition, as: big_endian}
    offset: {from: header.x-original-offset, as: big_endian}
    # No header has the group, but the default dead-letter topic does.
    consumer: {from: dead_letter_queue, match: "error.{origin}.{}"}
    reason: error
    type: header.x-exception-fqcn
    text: header.x-exception-message
    trace: header.x-exception-stacktrace
    strip_always: [x-original-topic, x-original-partition, x-original-offset, x-original-timestamp,
                   x-original-timestamp-type, x-exception-fqcn, x-exception-message,
                   x-exception-stacktrace]
