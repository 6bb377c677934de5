-- $1 arrivals, $2 letters that they may follow. For each arrival the newest come first, and those
-- that died again last.
SELECT new.arrival, l.*
  FROM unnest($1::uuid[], $2::uuid[]) AS new (arrival, letter)
  JOIN known_send l ON l.id = new.letter AND l.id = ANY($2)
 ORDER BY new.arrival, l.state = 4, l.id DESC;
