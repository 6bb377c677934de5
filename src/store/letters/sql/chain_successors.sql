-- $1 letters. One row for each.
SELECT (SELECT successor FROM succession WHERE letter = wanted.id)
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, place)
 ORDER BY place;
