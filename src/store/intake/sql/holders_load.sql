-- $1 the caller's numbers, $2 letters. Leaves out those of which nothing is known any more.
SELECT wanted.number, l.*
  FROM unnest($1::int8[], $2::uuid[]) AS wanted (number, letter)
  JOIN known_send l ON l.id = wanted.letter AND l.id = ANY($2);
