# The broker writes these for a share group. It never copies the record's headers, and copies its
# key and value only with errors.deadletterqueue.copy.record.enable.
dialects:
  kafka-share-group:
    brokers: [kafka]
    when: header.__dlq.errors.topic
    origin: header.__dlq.errors.topic
    partition: header.__dlq.errors.partition
    offset: header.__dlq.errors.offset
    consumer: header.__dlq.errors.group
    reason:
      - {value: rejected, when: {from: header.__dlq.errors.message, match: "*rejected*"}}
      - {value: delivery_limit, when: {from: header.__dlq.errors.message, match: "*delivery count*"}}
    text: header.__dlq.errors.message
    attempts: header.__dlq.errors.delivery.count
    strip: [__dlq.errors.*]
    pointer: true
