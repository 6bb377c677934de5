-- $1 keys, $2 the kinds of part that they seek, $3 origins, $4 tags, $5 how many parts to look at
-- beyond one for each seeker, $6 the size of a class of tags.
-- The parts that wait, but for those whose origin or tag shows that they are other messages. Each
-- comes with whether more wait behind it.
WITH sought AS (
    SELECT key, kind, origin, tag, tag - tag % $6::int8 AS class, count(*) + $5::int8 AS most
      FROM unnest($1::uuid[], $2::int8[], $3::int8[], $4::int8[]) AS new (key, kind, origin, tag)
     WHERE (SELECT true FROM unpaired u WHERE u.key = new.key AND u.kind = new.kind LIMIT 1)
     GROUP BY key, kind, origin, tag
), ranges AS (
    SELECT key, kind, origins.*, tags.*, max(most) AS most
      FROM sought,
           LATERAL (SELECT origin, origin WHERE origin <> 0
                    UNION ALL SELECT 0, 0 WHERE origin <> 0
                    UNION ALL SELECT -9223372036854775808, 9223372036854775807 WHERE origin = 0)
                   AS origins (first_origin, last_origin),
           LATERAL (SELECT tag, tag
                    UNION ALL SELECT 0, class - 1 WHERE class > 0
                    UNION ALL SELECT class + $6, 9223372036854775807) AS tags (first_tag, last_tag)
     GROUP BY 1, 2, 3, 4, 5, 6
)
SELECT found.letter, found.key, found.was_near_miss, found.place = most
  FROM ranges,
       LATERAL (SELECT *, row_number() OVER () AS place
                  FROM (SELECT * FROM unpaired u
                         WHERE u.key = ranges.key AND u.kind = ranges.kind
                           AND u.origin BETWEEN first_origin AND last_origin
                           AND u.tag BETWEEN first_tag AND last_tag
                         ORDER BY origin DESC, tag DESC, letter DESC
                         LIMIT most) AS limited) AS found;
