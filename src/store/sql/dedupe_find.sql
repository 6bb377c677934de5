-- $1 keys, $2 arrivals. Those whose key belongs to another letter.
SELECT new.arrival, known.letter, (SELECT cause FROM letter WHERE id = known.letter)
  FROM unnest($1::uuid[], $2::uuid[]) AS new (key, arrival)
  JOIN dedupe known ON known.key = new.key AND known.key = ANY($1)
 WHERE known.letter <> new.arrival;
