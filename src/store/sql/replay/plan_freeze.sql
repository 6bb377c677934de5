-- $1 job, $2 twins are repeats, $3 limit, $4 dry run, $5 letters in a chunk
-- Oldest first, except that a letter waits for those before it in its lane.
WITH compared AS (
    SELECT letter, revision, target, cause, repair, lane_offset,
           (same_offset IS NOT NULL
                AND row_number() OVER (PARTITION BY same_offset ORDER BY letter) > 1)
           OR (same_content IS NOT NULL
                AND row_number() OVER (PARTITION BY same_content ORDER BY letter) > 1) AS twin,
           once_per IS NOT NULL
                AND row_number() OVER (PARTITION BY once_per ORDER BY letter) > 1 AS same_key,
           max(letter::text COLLATE "C")
                OVER (PARTITION BY lane ORDER BY lane_offset, letter) AS turn
      FROM plan_letter
     WHERE job = $1::uuid
), placed AS (
    SELECT letter, revision, target, cause, repair, twin, repeat,
           row_number() OVER (PARTITION BY repeat ORDER BY turn, lane_offset, letter) - 1 AS place
      FROM compared, LATERAL (SELECT same_key OR (twin AND $2::bool)) AS verdict (repeat)
), chunks AS (
    INSERT INTO job_chunk (job, place, letters, revisions)
    SELECT $1::uuid, min(place), array_agg(letter ORDER BY place),
           array_agg(revision ORDER BY place)
      FROM placed
     WHERE NOT repeat AND place < $3::int8 AND NOT $4::bool
     GROUP BY place / $5::int8
)
SELECT target, cause, repair, twin, repeat, place >= $3::int8 AS past_limit, count(*)
  FROM placed
 GROUP BY cause, target, repair, twin, repeat, past_limit
 ORDER BY cause;
