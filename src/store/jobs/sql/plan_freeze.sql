-- $1 job, $2 twins are repeats, $3 limit, $4 dry run, $5 letters in a chunk
-- $6 to $8 whether any letter has an offset, a value and a lane: each that none has saves a sort.
-- $9 whether they go in order, $10 the repairs that skip a letter and so stop its account.
-- Oldest first, except that a letter waits for those before it in its lane. A precedent comes
-- before all that share a value with it.
WITH compared AS (
    SELECT letter, revision, target, redirect, cause, repair, lane_offset, is_precedent, amount,
           is_unsummed, account,
           ($6::bool AND same_offset IS NOT NULL AND row_number() OVER same_offset > 1)
           OR (same_content IS NOT NULL AND row_number() OVER same_content > 1) AS twin,
           $7::bool AND once_per IS NOT NULL AND row_number() OVER same_value > 1 AS same_key,
           CASE WHEN $8::bool THEN max(letter::text COLLATE "C")
                OVER (PARTITION BY lane ORDER BY lane_offset, letter) END AS turn
      FROM plan_letter
     WHERE job = $1::uuid
    WINDOW same_offset AS (PARTITION BY same_offset ORDER BY is_precedent DESC, letter),
           same_content AS (PARTITION BY same_content ORDER BY is_precedent DESC, letter),
           same_value AS (PARTITION BY once_per ORDER BY is_precedent DESC, letter)
), placed AS (
    SELECT letter, revision, target, redirect, cause, repair, twin, repeat, amount, is_unsummed,
           row_number() OVER (PARTITION BY repeat ORDER BY turn, lane_offset, letter) - 1 AS place,
           CASE WHEN $9::bool THEN bool_or(repair = ANY($10::int8[]))
                OVER (PARTITION BY repeat, account ORDER BY lane_offset) END AS is_stopped
      FROM compared, LATERAL (SELECT same_key OR (twin AND $2::bool)) AS verdict (repeat)
     WHERE NOT is_precedent
), chunks AS (
    INSERT INTO job_chunk (job, place, letters, revisions)
    SELECT $1::uuid, min(place), array_agg(letter ORDER BY place),
           array_agg(revision ORDER BY place)
      FROM placed
     WHERE NOT repeat AND place < $3::int8 AND NOT $4::bool
     GROUP BY place / $5::int8
), redirected AS (
    INSERT INTO job_redirect (job, letter, redirect)
    SELECT $1::uuid, letter, redirect
      FROM placed
     WHERE redirect > 0 AND NOT repeat AND place < $3::int8 AND NOT $4::bool
)
SELECT target, cause, repair, twin, repeat, place >= $3::int8 AS past_limit, count(*), redirect,
       coalesce(sum(amount::numeric), 0)::text, count(*) FILTER (WHERE is_unsummed),
       count(*) FILTER (WHERE is_stopped OR repair = ANY($10))
  FROM placed
 GROUP BY cause, target, redirect, repair, twin, repeat, past_limit
 ORDER BY cause;
