-- $1 a job whose chunks are all still there
INSERT INTO job_plan (job, first, letters)
SELECT $1::uuid, letters[1], letters
  FROM (SELECT array_agg(letter ORDER BY letter) AS letters
          FROM (SELECT letter, row_number() OVER (ORDER BY letter) - 1 AS place
                  FROM job_chunk, unnest(letters) AS letter
                 WHERE job = $1::uuid) AS sorted
         GROUP BY place / 1000) AS grouped;
