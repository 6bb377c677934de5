-- $1 keys as schema 5 made them, $2 the kinds of part that they seek, $3 how many to look at beyond
-- one for each seeker. Returns what unpaired_find does.
SELECT found.letter, NULL::uuid, false, false
  FROM (SELECT key, kind, count(*) FROM unnest($1::uuid[], $2::int8[]) AS new (key, kind)
         GROUP BY key, kind) AS sought,
       LATERAL (SELECT letter FROM unpaired_by_id u
                 WHERE u.key = sought.key AND u.kind = sought.kind
                 LIMIT sought.count + $3::int8) AS found;
