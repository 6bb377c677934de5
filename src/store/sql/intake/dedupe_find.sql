-- $1 keys, $2 arrivals, $3 which of them are first deliveries. Those whose key belongs to another
-- letter. A first delivery repeats nothing, unless its own redelivery has overtaken it.
SELECT new.arrival, known.letter, (SELECT cause FROM letter WHERE id = known.letter)
  FROM unnest($1::uuid[], $2::uuid[], $3::bool[]) AS new (key, arrival, is_first)
  JOIN dedupe known ON known.key = new.key AND known.key = ANY($1)
 WHERE known.letter <> new.arrival AND (known.by_redelivery OR NOT new.is_first);
