-- $1 keys, $2 the kinds of part that they seek, $3 the look-up hashes of positions and message ids,
-- $4 the oldest letter of interest.
-- Returns whether any part waits under one of the keys, whether any waits from schema 5, and the
-- latest letters that have those hashes.
-- Subqueries hide the arrays' sizes, for which PostgreSQL would plan afresh each time.
SELECT EXISTS (SELECT FROM unnest((SELECT $1::uuid[]), $2::int8[]) AS new (key, kind)
                WHERE (SELECT true FROM unpaired u
                        WHERE u.key = new.key AND u.kind = new.kind LIMIT 1)),
       EXISTS (SELECT FROM unpaired_by_id),
       ARRAY(SELECT same.letter
               FROM unnest((SELECT $3::int8[])) AS new (hash),
                    LATERAL (SELECT letter FROM lookup
                              WHERE lookup.hash = new.hash AND letter >= $4::uuid
                              ORDER BY letter DESC LIMIT 8) same);
