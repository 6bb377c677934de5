-- $1 origins, $2 and $3 the range of ids, $4 the earliest failure or NULL, $5 limit,
-- $6 whether the job sends copies. The deaths of copies count for those jobs, and for no other.
-- A doubtful letter may follow another without having been counted as its death.
SELECT l.id
  FROM (SELECT DISTINCT unnest($1::int8[])) AS target (origin),
       LATERAL (SELECT id FROM letter
                 WHERE origin = target.origin AND id >= $2::uuid AND id < $3::uuid
                   AND (previous IS NULL OR doubt = 2) AND (doubt <> 6 OR $6::bool)
                   AND ($4::timestamptz IS NULL OR failed_at >= $4)
                 ORDER BY id DESC LIMIT $5::int8) l
 ORDER BY l.id DESC
 LIMIT $5;
