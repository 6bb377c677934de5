# Karafka Pro. It records no error, and the open-source edition writes no headers at all.
dialects:
  karafka:
    brokers: [kafka]
    # A record that was only piped to another topic has the same headers, but no attempts.
    when: {from: header.source_attempts, when: header.source_topic}
    origin: header.source_topic
    partition: header.source_partition
    offset: header.source_offset
    consumer: header.source_consumer_group
    attempts: header.source_attempts
    strip:
      - source_topic
      - source_partition
      - source_offset
      - source_consumer_group
      - source_attempts
      - source_trace_id

  # Before 2.5, the dead record's key is the number of the partition.
  karafka-2.4:
    brokers: [kafka]
    when: {from: header.original_topic, when: header.original_offset}
    origin: header.original_topic
    partition: header.original_partition
    offset: header.original_offset
    consumer: header.original_consumer_group
    attempts: header.original_attempts
    strip:
      - original_topic
      - original_partition
      - original_offset
      - original_consumer_group
      - original_attempts
      - original_key
    unwrap: {key: header.original_key}
