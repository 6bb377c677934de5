# SmallRye Reactive Messaging, as in Quarkus. It writes each failure's headers before the older ones.
dialects:
  smallrye:
    brokers: [kafka]
    when: header.dead-letter-topic
    parks_in: [dead-letter-topic-*]
    prepends: dead-letter-exception-class-name
    origin: header.dead-letter-topic
    partition: header.dead-letter-partition
    offset: header.dead-letter-offset
    reason: error
    type: [header.dead-letter-cause-class-name, header.dead-letter-exception-class-name]
    text: [header.dead-letter-cause, header.dead-letter-reason]
    strip_always: [dead-letter-topic, dead-letter-partition, dead-letter-offset, dead-letter-reason,
                   dead-letter-cause, dead-letter-exception-class-name, dead-letter-cause-class-name,
                   deserialization-failure-*]

  smallrye-retry:
    brokers: [kafka]
    when: header.delayed-retry-topic
    parks_in: [dead-letter-topic-*]
    prepends: delayed-retry-exception-class-name
    # The newer origins are retry topics.
    origin: {from: header.delayed-retry-topic, oldest: true}
    partition: {from: header.delayed-retry-partition, oldest: true}
    offset: {from: header.delayed-retry-offset, oldest: true}
    reason: error
    type: [header.delayed-retry-cause-class-name, header.delayed-retry-exception-class-name]
    text: [header.delayed-retry-cause, header.delayed-retry-reason]
    strip_always: [delayed-retry-*]
