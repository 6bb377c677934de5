-- $1 keys, $2 kinds, $3 origins, $4 tags, $5 letters, $6 whether each waits on after a near miss
WITH settled AS (
    SELECT found.ctid, new.waits
      FROM unnest($1::uuid[], $2::int8[], $3::int8[], $4::int8[], $5::uuid[], $6::bool[])
           AS new (key, kind, origin, tag, letter, waits),
           LATERAL (SELECT ctid FROM unpaired u
                     WHERE (u.key, u.kind, u.origin, u.tag, u.letter)
                           = (new.key, new.kind, new.origin, new.tag, new.letter) LIMIT 1) AS found
), ended AS (
    DELETE FROM unpaired WHERE ctid = ANY(ARRAY(SELECT ctid FROM settled WHERE NOT waits))
)
UPDATE unpaired SET was_near_miss = true
 WHERE ctid = ANY(ARRAY(SELECT ctid FROM settled WHERE waits));
