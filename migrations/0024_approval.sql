-- A second person's approval of large replays and erasures. People are digests of their names and
-- of their subjects.

ALTER TABLE job
    ADD authors     int8[] NOT NULL DEFAULT '{}', -- who planned it, and who started it
    -- What its messages add up to in this field, and how many of them could not be added.
    ADD sum_field   text NOT NULL DEFAULT '',
    ADD amount      text NOT NULL DEFAULT '0',
    ADD unsummed    int8 NOT NULL DEFAULT 0,
    ADD approval    bytea, -- a packed Approval, if it had to wait
    ADD answer_note text NOT NULL DEFAULT '',
    ADD answer_by   timestamptz,
    ADD is_erasure  bool NOT NULL DEFAULT false,
    ADD erasure_run uuid,
    -- It was started by a version that knows of approval.
    ADD was_weighed bool NOT NULL DEFAULT true;
UPDATE job SET was_weighed = false WHERE state = 1;
-- A replica of 0.1.0 sets neither column, so it cannot start a plan or end a wait.
ALTER TABLE job
    ALTER was_weighed SET DEFAULT false,
    ADD CONSTRAINT only_a_newer_dlo_starts_jobs CHECK (was_weighed OR state IN (1, 5)),
    ADD CONSTRAINT only_a_newer_dlo_ends_a_wait CHECK ((state = 6) = (answer_by IS NOT NULL));
CREATE INDEX ON job (answer_by) WHERE answer_by IS NOT NULL;

ALTER TABLE plan_letter
    ADD amount      text,
    ADD is_unsummed bool NOT NULL DEFAULT false;

-- What people have replayed or erased without approval.
CREATE TABLE unapproved (
    id         uuid PRIMARY KEY, -- the job's, for a replay
    is_erasure bool NOT NULL,
    person     int8[] NOT NULL,
    letters    int8 NOT NULL,
    amount     numeric NOT NULL,
    begins_at  timestamptz NOT NULL
);

-- An erasure under `approval` lists all its letters before it erases any.
CREATE TABLE erasure_list (
    id            uuid PRIMARY KEY, -- a digest of the request
    -- It takes no more letters once it may go on without approval, or has a job.
    is_allowed    bool NOT NULL DEFAULT false,
    job           uuid UNIQUE,
    has_left_some bool NOT NULL DEFAULT false,
    used_at       timestamptz NOT NULL DEFAULT now()
);

-- A row goes when its letter has been dealt with.
CREATE TABLE erasure_list_letter (
    list   uuid NOT NULL REFERENCES erasure_list ON DELETE CASCADE,
    letter uuid NOT NULL,
    cause  int8 NOT NULL,
    bytes  int8 NOT NULL,
    PRIMARY KEY (list, letter)
);
