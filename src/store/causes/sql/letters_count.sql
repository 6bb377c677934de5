-- $1 causes, $2 origins, $3 states; each NULL for any
SELECT sum(letters)::int8
  FROM origin_counter
 WHERE ($1::int8[] IS NULL OR cause = ANY($1))
   AND ($2::int8[] IS NULL OR origin = ANY($2))
   AND ($3::int8[] IS NULL OR state = ANY($3));
