-- $1 and $2 the bounds of a month's ids. A letter that is being restored keeps the rows that it
-- brings, which this statement cannot see.
DELETE FROM old_lookup k
 WHERE letter >= $1::uuid AND letter < $2::uuid
   AND NOT EXISTS (SELECT FROM letter l WHERE l.id = k.letter AND l.id >= $1 AND l.id < $2);
