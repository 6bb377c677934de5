-- $1 chunk size. Corrects is_idle wherever it is wrong.
UPDATE cause
   SET is_idle = NOT is_idle
 WHERE id = ANY(ARRAY(SELECT id
                        FROM cause c
                        LEFT JOIN (SELECT cause FROM counter WHERE state IN (1, 2)
                                    GROUP BY cause HAVING sum(letters) > 0) open ON open.cause = c.id
                       WHERE is_idle = (open.cause IS NOT NULL)
                       LIMIT $1::int8 FOR NO KEY UPDATE OF c SKIP LOCKED));
