# The Maxretry handler of Sneakers, which is now named Kicks.
dialects:
  # Since 2.12 one JSON header has the failure and the message's own properties. After several
  # failures it is an array, with the latest first.
  sneakers:
    brokers: [rabbitmq]
    when: header.retry_info
    parks_in: ["*-error"]
    origin:
      # The latest death is that in the retry queue. The one before it is the worker's rejection.
      - from: header.retry_info./properties/headers/x-death/1/queue
        when: {from: header.retry_info./properties/headers/x-death/1/reason, match: rejected}
        unless: {from: header.retry_info./num_attempts, match: "1"}
      - {from: dead_letter_queue, match: "{}-error"}
    routing_key: &key {from: delivery.routing_key, unless: {from: delivery.exchange, empty: true}}
    reason:
      - {value: rejected, when: {from: header.retry_info./error, match: reject}}
      - {value: rejected, when: {from: header.retry_info./0/error, match: reject}}
      - {value: error}
    type: [header.retry_info./error_class, header.retry_info./0/error_class]
    text: [header.retry_info./error_message, header.retry_info./0/error_message]
    trace:
      - {from: header.retry_info./backtrace, as: lines}
      - {from: header.retry_info./0/backtrace, as: lines}
    time: [header.retry_info./failed_at, header.retry_info./0/failed_at]
    attempts: [header.retry_info./num_attempts, header.retry_info./0/num_attempts]
    strip: [retry_info]
    unwrap:
      headers:
        - header.retry_info./properties/headers
        - header.retry_info./0/properties/headers
      id:
        - header.retry_info./properties/message_id
        - header.retry_info./0/properties/message_id
      correlation_id:
        - header.retry_info./properties/correlation_id
        - header.retry_info./0/properties/correlation_id
      content_type:
        - header.retry_info./properties/content_type
        - header.retry_info./0/properties/content_type
      content_encoding:
        - header.retry_info./properties/content_encoding
        - header.retry_info./0/properties/content_encoding
      reply_to:
        - header.retry_info./properties/reply_to
        - header.retry_info./0/properties/reply_to
      type:
        - header.retry_info./properties/type
        - header.retry_info./0/properties/type
      app_id:
        - header.retry_info./properties/app_id
        - header.retry_info./0/properties/app_id
      user_id:
        - header.retry_info./properties/user_id
        - header.retry_info./0/properties/user_id
      priority:
        - header.retry_info./properties/priority
        - header.retry_info./0/properties/priority
      delivery_mode:
        - header.retry_info./properties/delivery_mode
        - header.retry_info./0/properties/delivery_mode
      time:
        - header.retry_info./properties/timestamp
        - header.retry_info./0/properties/timestamp

  # Until 2.11 the body is an envelope. Its properties are what Ruby or Rails made of an object.
  sneakers-2.11:
    brokers: [rabbitmq]
    when:
      - {from: body, match: '{"error":*', when: {from: body./num_attempts, when: body./payload}}
      - {from: dead_letter_queue, match: "*-error", when: {from: body./num_attempts, when: body./payload}}
    parks_in: ["*-error"]
    origin: {from: dead_letter_queue, match: "{}-error"}
    routing_key: *key
    reason: [{value: rejected, when: {from: body./error, match: reject}}, {value: error}]
    type: body./error_class
    text: [body./error_message, {from: body./error, match: timeout}]
    trace: body./backtrace
    time: body./failed_at
    attempts: body./num_attempts
    unwrap:
      body: {from: body./payload, as: base64}
      id:
        - {<<: &properties {from: body./properties, as: base64}, match: '*"message_id":"{}"*'}
        - {<<: *properties, match: '*["message_id","{}"]*'}
        - {<<: *properties, match: '*:message_id=>\"{}\"*'}
        - {<<: *properties, match: '*message_id: \"{}\"*'}
      correlation_id:
        - {<<: *properties, match: '*"correlation_id":"{}"*'}
        - {<<: *properties, match: '*["correlation_id","{}"]*'}
        - {<<: *properties, match: '*:correlation_id=>\"{}\"*'}
        - {<<: *properties, match: '*correlation_id: \"{}\"*'}
      content_type:
        - {<<: *properties, match: '*"content_type":"{}"*'}
        - {<<: *properties, match: '*["content_type","{}"]*'}
        - {<<: *properties, match: '*:content_type=>\"{}\"*'}
        - {<<: *properties, match: '*content_type: \"{}\"*'}
      content_encoding:
        - {<<: *properties, match: '*"content_encoding":"{}"*'}
        - {<<: *properties, match: '*["content_encoding","{}"]*'}
        - {<<: *properties, match: '*:content_encoding=>\"{}\"*'}
        - {<<: *properties, match: '*content_encoding: \"{}\"*'}
      reply_to:
        - {<<: *properties, match: '*"reply_to":"{}"*'}
        - {<<: *properties, match: '*["reply_to","{}"]*'}
        - {<<: *properties, match: '*:reply_to=>\"{}\"*'}
        - {<<: *properties, match: '*reply_to: \"{}\"*'}
