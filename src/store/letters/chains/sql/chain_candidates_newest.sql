-- As chain_candidates_oldest, the other way round.
SELECT id
  FROM (SELECT unnest(letters) AS id
          FROM (SELECT letters FROM job_plan WHERE job = $1::uuid AND first < $3::uuid
                 ORDER BY first DESC LIMIT $4::int8 / 1000 + 2) AS planned
         UNION
        (SELECT successor FROM succession WHERE successor < $3::uuid
          ORDER BY successor DESC LIMIT $4::int8)) AS candidates
 WHERE id > $2::uuid AND id < $3::uuid
 ORDER BY id DESC
 LIMIT $4::int8;
