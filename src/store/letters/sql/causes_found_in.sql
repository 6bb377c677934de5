-- $1 causes. A row for each, in order, with the dead-letter queue that its letters were found in.
SELECT (SELECT found_in FROM origin WHERE id = (SELECT origin FROM cause WHERE id = wanted))
  FROM unnest($1::int8[]) WITH ORDINALITY AS listed (wanted, place)
 ORDER BY place;
