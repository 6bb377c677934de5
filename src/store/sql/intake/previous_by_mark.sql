-- $1 arrivals, $2 their origins, $3 the letters that their marks name.
-- A queue further downstream may have inherited the mark: it is neither target nor origin.
SELECT new.arrival, l.id, l.replay_count
  FROM unnest($1::uuid[], $2::int8[], $3::uuid[]) AS new (arrival, origin, letter)
  JOIN letter l ON l.id = new.letter AND l.id = ANY($3)
 WHERE l.job IS NOT NULL AND new.origin IN (l.target, l.origin);
