-- $1 the caller's numbers, $2 letters. Leaves out those that are not in the store.
SELECT wanted.number, l.*
  FROM unnest($1::int8[], $2::uuid[]) AS wanted (number, letter)
  JOIN letter_send l ON l.id = wanted.letter AND l.id = ANY($2);
