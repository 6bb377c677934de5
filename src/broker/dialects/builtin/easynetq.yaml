# EasyNetQ wraps the message in a JSON object, whose names follow the application's serializer.
dialects:
  easynetq:
    brokers: [rabbitmq]
    when:
      - {from: property.type, match: "EasyNetQ*SystemMessages*Error*"}
      - from: dead_letter_queue
        match: EasyNetQ_Default_Error_Queue
        when: [body./BasicProperties, body./basicProperties]
    parks_in: [EasyNetQ_Default_Error_Queue]
    origin: [body./Queue, body./queue]
    exchange: [body./Exchange, body./exchange]
    routing_key: [body./RoutingKey, body./routingKey]
    reason: error
    trace: [body./Exception, body./exception]
    time: [body./DateTime, body./dateTime]
    unwrap:
      body:
        # Nothing says that Base64ErrorMessageSerializer is in use, but it shows on JSON and on binary.
        - {from: body./Message, as: base64, match: '{"*'}
        - {from: body./message, as: base64, match: '{"*'}
        - from: body./Message
          as: base64
          when:
            - {from: body./BasicProperties/ContentType, match: "*octet-stream*"}
            - {from: body./BasicProperties/ContentType, match: "*protobuf*"}
            - {from: body./BasicProperties/ContentType, match: "*msgpack*"}
            - {from: body./BasicProperties/ContentEncoding, match: gzip}
        - body./Message
        - body./message
      headers:
        - {from: body./BasicProperties/Headers, as: dotnet}
        - {from: body./basicProperties/headers, as: dotnet}
      id: [body./BasicProperties/MessageId, body./basicProperties/messageId]
      correlation_id: [body./BasicProperties/CorrelationId, body./basicProperties/correlationId]
      content_type: [body./BasicProperties/ContentType, body./basicProperties/contentType]
      content_encoding: [body./BasicProperties/ContentEncoding, body./basicProperties/contentEncoding]
      reply_to: [body./BasicProperties/ReplyTo, body./basicProperties/replyTo]
      type: [body./BasicProperties/Type, body./basicProperties/type]
      app_id: [body./BasicProperties/AppId, body./basicProperties/appId]
      user_id: [body./BasicProperties/UserId, body./basicProperties/userId]
      priority: [body./BasicProperties/Priority, body./basicProperties/priority]
      delivery_mode: [body./BasicProperties/DeliveryMode, body./basicProperties/deliveryMode]
      time: [body./BasicProperties/Timestamp, body./basicProperties/timestamp]
