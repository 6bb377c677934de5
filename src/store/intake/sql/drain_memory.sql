-- $1 broker, $2 queue. One row for each drain that has brought a message, and at least one.
SELECT store_identity.id, reached.generation, coalesce(reached.last_offset, -1), reached.digest,
       drain.queue
  FROM store_identity
  LEFT JOIN stream_position AS reached ON reached.broker = $1::text AND reached.queue = $2::text
  LEFT JOIN drain ON drain.stored + drain.duplicates > 0;
