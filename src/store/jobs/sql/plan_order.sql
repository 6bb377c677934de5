-- $1 job, $2 dry run, $3 the repairs that skip a letter, $4 the reason for those held back (kind 4)
-- Gives each letter its turn in its account as `lane_offset`, so that the first letters of all
-- accounts go before the second. Takes out those that are left out, and all behind them.
-- `lane` is what else decides the order at the target.
WITH walked AS MATERIALIZED (
    SELECT ctid AS row_id, letter, is_left_out, dense_rank() OVER (ORDER BY account) AS account,
           row_number() OVER so_far AS turn,
           right(min(name) FILTER (WHERE is_left_out) OVER so_far, 36)::uuid AS left_out,
           right(min(name) FILTER (WHERE is_left_out OR repair = ANY($3::int8[])) OVER so_far,
                 36)::uuid AS unsent,
           target <> lag(target) OVER so_far AS changes_target,
           lane <> lag(lane) OVER so_far AS changes_lane
      FROM plan_letter,
           -- It sorts as the letters do, and ends with the id.
           LATERAL (SELECT (encode(sort_key, 'hex') || ' ' || letter) COLLATE "C") AS sorted (name)
     WHERE job = $1::uuid AND NOT is_precedent
    WINDOW so_far AS (PARTITION BY account ORDER BY sort_key, letter ROWS UNBOUNDED PRECEDING)
), dropped AS (
    DELETE FROM plan_letter p USING walked WHERE p.ctid = row_id AND left_out IS NOT NULL
), placed AS (
    UPDATE plan_letter p SET lane_offset = turn, sort_key = NULL
      FROM walked WHERE p.ctid = row_id AND left_out IS NULL
), accounts AS (
    INSERT INTO job_account (job, letter, account)
    SELECT $1::uuid, letter, account FROM walked WHERE left_out IS NULL AND NOT $2::bool
     ORDER BY letter
), failures AS (
    INSERT INTO job_failure (job, letter, kind, reason)
    SELECT $1::uuid, letter, 4, format($4::text, unsent)
      FROM walked WHERE left_out IS NOT NULL AND NOT is_left_out AND NOT $2::bool
), listed AS (
    SELECT letter, unsent FROM walked WHERE unsent <> letter AND NOT is_left_out
     ORDER BY turn, letter LIMIT 1000
)
SELECT count(*) FILTER (WHERE unsent <> letter),
       count(*) FILTER (WHERE left_out IS NOT NULL),
       count(*) FILTER (WHERE left_out IS NULL),
       max(turn) FILTER (WHERE left_out IS NULL),
       bool_or(changes_target) FILTER (WHERE left_out IS NULL),
       bool_or(changes_lane AND NOT changes_target) FILTER (WHERE left_out IS NULL),
       ARRAY(SELECT letter FROM listed), ARRAY(SELECT unsent FROM listed)
  FROM walked
 WHERE NOT is_left_out;
