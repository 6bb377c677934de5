-- $1 letter ids. Each row begins with its letter's place among them.
SELECT wanted.place - 1, entry
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (letter, place)
  JOIN timeline USING (letter)
 WHERE timeline.letter = ANY($1)
 ORDER BY revision;
