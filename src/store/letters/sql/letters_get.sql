-- $1 ids. Each row begins with its place among them.
SELECT wanted.place - 1, l.*
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, place)
  JOIN letter_row l ON l.id = wanted.id AND l.id = ANY($1);
