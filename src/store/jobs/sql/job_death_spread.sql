-- $1 job, $2 the first ordinal, $3 limit
WITH recent AS (SELECT letter FROM job_death WHERE job = $1::uuid AND ordinal >= $2::int8)
SELECT count(*)
  FROM (SELECT
          FROM (SELECT id FROM letter_now WHERE stored_job = $1::uuid AND NOT is_held
                UNION ALL SELECT letter FROM hold WHERE job = $1::uuid) AS claimed
         WHERE id BETWEEN (SELECT letter FROM recent ORDER BY letter LIMIT 1)
                      AND (SELECT letter FROM recent ORDER BY letter DESC LIMIT 1)
         LIMIT $3::int8) AS spread;
