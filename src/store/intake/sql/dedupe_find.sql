-- $1 keys, $2 arrivals. Those whose key belongs to another letter, with what is known of that.
SELECT new.arrival, known.letter, known.by_redelivery, known.message IS NOT NULL, known.message,
       known.details, known.failure, known.failed_at, l.*
  FROM unnest($1::uuid[], $2::uuid[]) AS new (key, arrival)
  JOIN dedupe known ON known.key = new.key AND known.key = ANY($1)
  LEFT JOIN LATERAL (SELECT * FROM letter_send WHERE id = known.letter LIMIT 1) l ON true
 WHERE known.letter <> new.arrival;
