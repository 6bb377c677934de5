-- Replays in the order of a field.

ALTER TABLE job ADD held_back int8 NOT NULL DEFAULT 0;

ALTER TABLE plan_letter
    ADD account     int8,  -- a digest
    ADD sort_key    bytea, -- It quotes the letter, until the plan is made.
    -- It is not to be sent: it only holds back the later letters of its account.
    ADD is_left_out bool NOT NULL DEFAULT false;

-- The accounts of an unfinished job's letters, numbered from 1.
CREATE TABLE job_account (
    job     uuid NOT NULL,
    letter  uuid NOT NULL,
    account int8 NOT NULL,
    PRIMARY KEY (job, letter)
);

-- Those of which the job sends no more, each with the letter that stopped it.
CREATE TABLE job_stopped_account (
    job     uuid NOT NULL,
    account int8 NOT NULL,
    letter  uuid NOT NULL,
    PRIMARY KEY (job, account)
);
