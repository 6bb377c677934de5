-- What retention has deleted from a month since its partitions were last rebuilt.
CREATE TABLE retention_month (
    month      int4 PRIMARY KEY,
    letters    int8 NOT NULL,
    bytes      int8 NOT NULL, -- as in letter.size
    deleted_at timestamptz NOT NULL DEFAULT now(),
    -- Whether a rebuild pays was decided after the latest deletion.
    is_weighed bool NOT NULL DEFAULT false,
    waits_since timestamptz NOT NULL DEFAULT now()
);

-- A month waits for a pause in the deletions, though not for ever.
CREATE VIEW retention_month_due AS
SELECT month, letters, bytes
  FROM retention_month
 WHERE NOT is_weighed
   AND (deleted_at < now() - interval '2 seconds' OR waits_since < now() - interval '10 minutes');

-- The row of `letter_send` for a replayed letter that retention deleted, until `dedupe_window` has
-- passed. Without it a late second death would look like a repeat of the first report, and be
-- dropped. It holds no text.
CREATE TABLE deleted_send (
    id               uuid PRIMARY KEY,
    state            int2 NOT NULL,
    doubt            int2 NOT NULL,
    replay_count     int4 NOT NULL,
    job              uuid NOT NULL,
    sent_at          timestamptz,
    sent_body        int8,
    sent_correlation int4,
    sent_key         int4,
    target           int8,
    origin           int8 NOT NULL,
    cause            int8 NOT NULL,
    deleted_at       timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON deleted_send USING brin (deleted_at);

-- Every send that an arrival may be compared with.
CREATE VIEW known_send AS
SELECT id, state, doubt, replay_count, job, sent_at, sent_body, sent_correlation, sent_key,
       target, origin, cause
  FROM letter_send
 UNION ALL
SELECT id, state, doubt, replay_count, job, sent_at, sent_body, sent_correlation, sent_key,
       target, origin, cause
  FROM deleted_send;
