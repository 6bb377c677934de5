-- $1 job, $2 and $3 the ids to stay between, $4 limit. Its planned letters, and all successors.
SELECT id
  FROM (SELECT unnest(letters) AS id
          FROM (SELECT letters FROM job_plan
                 WHERE job = $1::uuid
                   AND first >= coalesce((SELECT first FROM job_plan
                                           WHERE job = $1::uuid AND first <= $2::uuid
                                           ORDER BY first DESC LIMIT 1), $2::uuid)
                 ORDER BY first LIMIT $4::int8 / 1000 + 2) AS planned
         UNION
        (SELECT successor FROM succession WHERE successor > $2::uuid
          ORDER BY successor LIMIT $4::int8)) AS candidates
 WHERE id > $2::uuid AND id < $3::uuid
 ORDER BY id
 LIMIT $4::int8;
