-- $1 job. A letter that is to be sent again does not stand in its own way.
DELETE FROM plan_letter
 WHERE ctid = ANY(ARRAY(SELECT max(ctid) FILTER (WHERE is_precedent)
                          FROM plan_letter
                         WHERE job = $1::uuid
                         GROUP BY letter HAVING count(*) > 1));
