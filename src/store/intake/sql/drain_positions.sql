-- $1 broker, $2 queues. One row for each, in their order.
SELECT reached.generation, coalesce(reached.last_offset, -1), reached.digest
  FROM unnest($2::text[]) WITH ORDINALITY AS wanted (queue, number)
  LEFT JOIN stream_position AS reached ON reached.broker = $1::text AND reached.queue = wanted.queue
 ORDER BY wanted.number;
