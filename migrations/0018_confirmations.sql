-- Letters that were confirmed as processed.

-- A copy that is under way would lack the new column.
SELECT rebuild_abandon(month) FROM month;
SET LOCAL lock_timeout TO DEFAULT;

-- NULL, or the three fields of a Confirmation in proto/dlo/v1/letter.proto:
-- by * 256 + prior_state * 16 + prior_doubt.
ALTER TABLE letter ADD confirmation int2;

CREATE OR REPLACE VIEW letter_now AS
SELECT l.id, l.cause, l.origin, l.failed_at, l.replay_count, l.size, l.reason, l.doubt, l.previous,
       l.report_block, l.copy_block, l.has_old_parts,
       l.state AS stored_state, l.job AS stored_job, h.letter IS NOT NULL AS is_held,
       CASE WHEN h.letter IS NULL THEN l.state ELSE 2::int2 END AS state,
       l.revision + (h.letter IS NOT NULL)::int4 AS revision,
       coalesce(h.job, l.job) AS job, coalesce(h.target, l.target) AS target,
       coalesce(h.sent_at, l.sent_at) AS sent_at, coalesce(h.sent_body, l.sent_body) AS sent_body,
       coalesce(h.sent_correlation, l.sent_correlation) AS sent_correlation,
       coalesce(h.sent_key, l.sent_key) AS sent_key, l.confirmation
  FROM letter l
  -- One probe for each letter, whatever the statistics say of a table that is mostly empty.
  LEFT JOIN LATERAL (SELECT * FROM hold WHERE letter = l.id AND EXISTS (SELECT FROM hold) LIMIT 1) h
         ON true;

CREATE OR REPLACE VIEW letter_view AS
SELECT l.id, l.size, l.report_block, l.copy_block, nullif(l.has_old_parts, false) AS has_old_parts,
       l.cause, l.state, l.revision, nullif(l.doubt, 0) AS doubt, l.job, l.previous,
       nullif(l.replay_count, 0) AS replay_count, l.reason, l.failed_at, o.broker, o.queue,
       l.origin, l.stored_state, l.stored_job, l.is_held, l.confirmation
  FROM letter_now l
  LEFT JOIN origin o ON o.id = l.origin;

-- When the consumers of each target last confirmed a replay, to within a minute.
CREATE TABLE confirming_target (
    target       int8 PRIMARY KEY,
    confirmed_at timestamptz NOT NULL
);
