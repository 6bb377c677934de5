-- $1 letters. One row for each.
SELECT (SELECT letter FROM succession WHERE successor = wanted.id)
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, place)
 ORDER BY place;
