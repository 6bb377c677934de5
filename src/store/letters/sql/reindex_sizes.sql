-- $1 ids. Gives a row for each, in their order.
SELECT (SELECT size FROM letter l WHERE l.id = wanted.id)
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, place)
 ORDER BY place;
