-- What dlo needs to know before it calls two things the same, or something done.

-- When a job last claimed it, and digests of what the job was to send.
ALTER TABLE letter
    ADD sent_at timestamptz, ADD sent_body int8, ADD sent_correlation int4, ADD sent_key int4;

-- When the canary's step began.
ALTER TABLE job ADD step_at timestamptz;

-- It is not to be sent: it only shows that its values have been.
ALTER TABLE plan_letter ADD is_precedent bool NOT NULL DEFAULT false;

-- The letter that a job with --once-per last claimed for a value.
CREATE TABLE once_claim (
    value  uuid PRIMARY KEY, -- a digest of the value and the target
    letter uuid NOT NULL,
    claim  uuid NOT NULL     -- an id minted at the time
);

-- What a report said, to tell its retry from another message under the same key. NULL for a drained
-- copy, whose key covers its content, and for reports that were stored before this.
ALTER TABLE dedupe
    ADD message int8, ADD details int8, ADD failure int8, ADD failed_at timestamptz,
    -- The latest letter whose own key derives from this one, which must stay as long as that.
    ADD passed_by uuid;

-- These keys also covered the origin and the message id. They are read until they expire.
ALTER TABLE unpaired RENAME TO unpaired_by_id;
ALTER INDEX unpaired_pkey RENAME TO unpaired_by_id_pkey;

-- Parts that wait for their other half.
CREATE TABLE unpaired (
    key    uuid NOT NULL, -- a digest of the body
    origin int8 NOT NULL, -- 0 when the part does not state it
    tag    int8 NOT NULL, -- see letter/identity/pairing.h
    letter uuid NOT NULL,
    kind   int2 NOT NULL,
    -- Another letter is doubtful on its account.
    was_near_miss bool NOT NULL DEFAULT false,
    PRIMARY KEY (key, kind, origin, tag, letter)
);

-- A letter as a second death is compared with it.
CREATE VIEW letter_send AS
SELECT id, state, doubt, replay_count, job, sent_at, sent_body, sent_correlation, sent_key,
       target, origin, cause
  FROM letter;

-- The depth at which a job found that a target drops its oldest messages.
CREATE TABLE target_limit (
    target   int8 PRIMARY KEY, -- as origin.id
    depth    int8 NOT NULL,
    found_at timestamptz NOT NULL
);
