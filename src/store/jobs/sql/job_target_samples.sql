-- $1 origin. For each of its newest causes, the latest few letters that have a drained copy.
SELECT ARRAY(
    SELECT drained.id
      FROM ((SELECT id FROM cause WHERE origin = $1::int8 ORDER BY created_at DESC LIMIT 50)
            -- The causes of a generated queue have its group for their origin.
            UNION (SELECT cause FROM letter WHERE origin = $1 ORDER BY id DESC LIMIT 50)) c,
           LATERAL (SELECT id
                      FROM (SELECT id, copy_block, has_old_parts FROM letter
                             WHERE cause = c.id AND origin = $1 ORDER BY id DESC LIMIT 200) l
                     WHERE copy_block IS NOT NULL
                        OR has_old_parts
                           AND (SELECT true FROM old_part WHERE letter = l.id AND kind = 2)
                     LIMIT 4) drained);
