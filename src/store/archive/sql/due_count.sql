-- $1 and $2 the bounds of the ids, $3 and $4 the same for handled and for open letters
SELECT count(*)
  FROM letter_now
 WHERE id > $1::uuid AND id < $2::uuid AND id < greatest($3::uuid, $4::uuid)
   AND (state IN (3, 4, 5, 6) AND id < $3 OR state = 1 AND id < $4);
