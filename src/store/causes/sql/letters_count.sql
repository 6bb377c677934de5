-- $1 causes, $2 origins, $3 states; each NULL for any
SELECT sum(n.letters)::int8
  FROM counter n
  JOIN cause c ON c.id = n.cause
 WHERE ($1::int8[] IS NULL OR c.id = ANY($1))
   AND ($2::int8[] IS NULL OR c.origin = ANY($2))
   AND ($3::int8[] IS NULL OR n.state = ANY($3));
