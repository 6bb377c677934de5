-- $1 the causes that letters leave, $2 those that they go to, $3 when the regroup began.
-- A cause that this regroup made gathers the notes of its sources, and stays muted only while all of
-- them are. Any other keeps its mute, and takes their notes only if it has none. One that had no open
-- letter has not regressed.
WITH merged AS MATERIALIZED (
    SELECT goal.id, goal.created_at = $3::timestamptz AND NOT bool_and(was.muted) AS unmutes,
           string_agg(DISTINCT was.note, '; ')
               FILTER (WHERE strpos(goal.note, was.note) = 0
                         AND (goal.note = '' OR goal.created_at = $3)) AS notes
      FROM unnest($1::int8[], $2::int8[]) AS route (source, target),
           LATERAL (SELECT * FROM cause WHERE id = source LIMIT 1) was,
           LATERAL (SELECT * FROM cause WHERE id = target LIMIT 1) goal
     GROUP BY goal.id, goal.created_at
)
UPDATE cause c
   SET muted = muted AND NOT unmutes,
       note = left(concat_ws('; ', nullif(note, ''), notes), 1024), is_idle = false,
       regressed_at = CASE WHEN NOT is_idle THEN regressed_at END
  FROM merged
 WHERE c.id = merged.id
   AND c.id = ANY(ARRAY(SELECT id FROM cause JOIN merged USING (id)
                         WHERE id = ANY($2) AND (is_idle OR notes IS NOT NULL OR muted AND unmutes)
                         ORDER BY id FOR NO KEY UPDATE OF cause));
