-- Compensations hold their letters, a rule counts what its jobs really sent, and loops are known
-- by more than exact bytes.

ALTER TABLE compensation
    -- The letter's, when the rule judged it or the latest attempt let go of it.
    ADD revision int4 NOT NULL DEFAULT 0,
    -- The latest attempt has claimed the letter. `due_at` is then the end of its lease.
    ADD held bool NOT NULL DEFAULT false;
CREATE INDEX ON compensation (due_at) WHERE held;

-- Nothing recorded how the attempts so far were answered.
UPDATE letter SET doubt = 3, revision = revision + 1
 WHERE id IN (SELECT letter FROM compensation WHERE attempts > 0) AND state = 1;
UPDATE compensation c SET revision = l.revision FROM letter l WHERE l.id = c.letter;

-- The counts of `last_job` are read from that job, and added here when the next one starts.
UPDATE rule SET done = done - job.total FROM job WHERE job.id = rule.last_job;
-- The latest earlier job that left letters open, unless `last_error` is newer.
ALTER TABLE rule ADD failed_job uuid;

-- What rules remember of their sends, to know a copy that comes back: see src/letter/retries/loop.h.
DROP TABLE rule_send;
CREATE TABLE rule_trait (
    key           int8 PRIMARY KEY, -- a digest
    at            timestamptz NOT NULL,
    expires_at    timestamptz NOT NULL,
    last_stranger int8 NOT NULL,    -- a digest
    sends         int4 NOT NULL,
    out_since     int4 NOT NULL,
    out_before    int4 NOT NULL,
    strangers     int4 NOT NULL
);
CREATE INDEX ON rule_trait (expires_at);
