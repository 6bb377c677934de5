-- $1 jobs, $2 their letters that died again
WITH death AS (
    SELECT job, letter, row_number() OVER (PARTITION BY job ORDER BY letter DESC) - 1 AS later
      FROM unnest($1::uuid[], $2::uuid[]) AS given (job, letter)
), counted AS (
    UPDATE job
       SET died_again = died_again + added.deaths
      FROM (SELECT job, count(*) AS deaths FROM death GROUP BY job) AS added
     WHERE id = added.job
    RETURNING id, died_again, ended_at
)
INSERT INTO job_death (job, ordinal, letter)
SELECT death.job, counted.died_again - death.later, death.letter
  FROM death JOIN counted ON counted.id = death.job
 WHERE counted.ended_at IS NULL;
