-- $1 arrivals, $2 the letters that their marks name
SELECT new.arrival, l.*
  FROM unnest($1::uuid[], $2::uuid[]) AS new (arrival, letter)
  JOIN letter_send l ON l.id = new.letter AND l.id = ANY($2);
