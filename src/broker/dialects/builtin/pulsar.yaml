# Pulsar's clients dead-letter a message themselves, and record no error. broker/pulsar/dialects.c
# adds what takes more than one header: the partition, and a subscription that only a name tells.
dialects:
  # `reconsumeLater` of the Java and Go clients.
  pulsar-retry:
    brokers: [pulsar]
    when: {from: header.RECONSUMETIMES, when: header.REAL_TOPIC}
    origin: header.REAL_TOPIC
    consumer: header.REAL_SUBSCRIPTION
    reason: delivery_limit
    attempts: header.RECONSUMETIMES
    strip: [REAL_TOPIC, REAL_SUBSCRIPTION, ORIGIN_MESSAGE_ID, ORIGIN_MESSAGE_IDY_TIME,
            RECONSUMETIMES, DELAY_TIME, RETRY_TOPIC]

  # The C++ client, which Python's and Node's wrap.
  pulsar-python:
    brokers: [pulsar]
    when: {from: header.ORIGIN_MESSAGE_ID, match: "(*)", when: header.REAL_TOPIC}
    unless: header.RECONSUMETIMES
    origin: header.REAL_TOPIC
    reason: delivery_limit
    strip: [REAL_TOPIC, REAL_SUBSCRIPTION, ORIGIN_MESSAGE_ID, ORIGIN_MESSAGE_IDY_TIME]

  pulsar-java:
    brokers: [pulsar]
    when: {from: header.REAL_SUBSCRIPTION, when: header.REAL_TOPIC}
    unless: [header.RECONSUMETIMES, {from: header.ORIGIN_MESSAGE_ID, match: "(*)"}]
    origin: header.REAL_TOPIC
    consumer: header.REAL_SUBSCRIPTION
    reason: delivery_limit
    strip: [REAL_TOPIC, REAL_SUBSCRIPTION, ORIGIN_MESSAGE_ID, ORIGIN_MESSAGE_IDY_TIME]

  # Older Java clients write the same.
  pulsar-go:
    brokers: [pulsar]
    when: header.REAL_TOPIC
    unless:
      - header.RECONSUMETIMES
      - header.REAL_SUBSCRIPTION
      - {from: header.ORIGIN_MESSAGE_ID, match: "(*)"}
    origin: header.REAL_TOPIC
    reason: delivery_limit
    strip: [REAL_TOPIC, ORIGIN_MESSAGE_ID, ORIGIN_MESSAGE_IDY_TIME]
