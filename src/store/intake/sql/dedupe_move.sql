-- $1 keys, $2 arrivals, $3 the letters that they became part of
UPDATE dedupe d
   SET letter = moved.letter
  FROM unnest($1::uuid[], $2::uuid[], $3::uuid[]) AS moved (key, arrival, letter)
 WHERE d.key = moved.key AND d.key = ANY($1) AND d.letter = moved.arrival;
