# Rascal writes the error into its table when it republishes or forwards a message. The table also
# has the sender's encryption settings, and the exchange and key that Rascal restores.
dialects:
  rascal:
    brokers: [rabbitmq]
    when: [header.rascal./error, header.rascal./recovery]
    origin: header.rascal./originalQueue
    exchange: header.rascal./originalExchange
    routing_key: header.rascal./originalRoutingKey
    text: header.rascal./error/message
    code: header.rascal./error/code
    strip: [rascal./recovery, rascal./error, rascal./redeliveries]
