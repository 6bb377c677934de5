# Symfony Messenger describes a failure in "stamps". Its JSON serializer writes each kind of stamp
# as a header, and its default serializer writes them into the body.
dialects:
  symfony:
    brokers: [rabbitmq]
    when:
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\RedeliveryStamp
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\ErrorDetailsStamp
      - php./stamps/Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp
      - php./stamps/Symfony\Component\Messenger\Stamp\RedeliveryStamp
    origin:
      # Since 5.3, the failure transport gets the name of the queue as the routing key.
      - from: delivery.routing_key
        if_exists: true
        when:
          - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp
          - php./stamps/Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp
      # A transport need not be named like its queue.
      - {from: header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp./-/originalReceiverName, if_exists: true}
      - {from: php./stamps/Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp/-/originalReceiverName, if_exists: true}
    never_origin: [delay_*_retry, delay_*_delay]
    consumer:
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp./-/originalReceiverName
      - php./stamps/Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp/-/originalReceiverName
    # Before 5.2, a redelivery's stamp has the error.
    type:
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\ErrorDetailsStamp./-/exceptionClass
      - php./stamps/Symfony\Component\Messenger\Stamp\ErrorDetailsStamp/-/exceptionClass
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\RedeliveryStamp./-/flattenException/class
      - php./stamps/Symfony\Component\Messenger\Stamp\RedeliveryStamp/-/flattenException/class
    text:
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\ErrorDetailsStamp./-/exceptionMessage
      - php./stamps/Symfony\Component\Messenger\Stamp\ErrorDetailsStamp/-/exceptionMessage
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\RedeliveryStamp./-/exceptionMessage
      - php./stamps/Symfony\Component\Messenger\Stamp\RedeliveryStamp/-/exceptionMessage
    trace:
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\ErrorDetailsStamp./-/flattenException/trace_as_string
      - php./stamps/Symfony\Component\Messenger\Stamp\ErrorDetailsStamp/-/flattenException/traceAsString
    code:
      - from: &header_code header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\ErrorDetailsStamp./-/exceptionCode
        unless: {from: *header_code, match: "0"}
      - from: &php_code php./stamps/Symfony\Component\Messenger\Stamp\ErrorDetailsStamp/-/exceptionCode
        unless: {from: *php_code, match: "0"}
    time:
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\RedeliveryStamp./-/redeliveredAt
    # A message that still has SentToFailureTransportStamp is dropped when it fails again.
    strip:
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\RedeliveryStamp
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\ErrorDetailsStamp
      - header.X-Message-Stamp-Symfony\Component\Messenger\Stamp\DelayStamp
      - php./stamps/Symfony\Component\Messenger\Stamp\SentToFailureTransportStamp
      - php./stamps/Symfony\Component\Messenger\Stamp\RedeliveryStamp
      - php./stamps/Symfony\Component\Messenger\Stamp\ErrorDetailsStamp
      - php./stamps/Symfony\Component\Messenger\Stamp\DelayStamp
    # A signature covers the body, and from its second version on the stamps in headers too.
    signature:
      - {from: header.Body-Sign, match: "v2:*"}
      - {from: header.Body-Sign, when: php./stamps}
