-- $1 job, $2 how many letters its step has sent, $3 its targets
-- Where no consumer confirms, it reads no letter.
WITH confirming AS (
    SELECT target FROM confirming_target
     WHERE target = ANY($3::int8[]) AND confirmed_at > now() - interval '1 day'
), step AS (
    SELECT target, state, confirmation
      FROM letter
     WHERE job = $1::uuid AND sent_at IS NOT NULL AND (state IN (3, 4) OR doubt IN (1, 4))
       AND EXISTS (SELECT FROM confirming)
     ORDER BY sent_at DESC
     LIMIT $2::int8
)
SELECT count(confirmation),
       count(*) FILTER (WHERE confirmation IS NULL AND target IN (SELECT target FROM confirming))
  FROM step
 WHERE state <> 4;
