-- $1 causes. A row for each, in order.
SELECT (SELECT id FROM letter WHERE cause = wanted ORDER BY id DESC LIMIT 1)
  FROM unnest($1::int8[]) WITH ORDINALITY AS listed (wanted, place)
 ORDER BY place;
