-- What dlo needs to know before it calls two things the same, or something done.

-- When a job last claimed it, and a digest of the body that the job was to send.
ALTER TABLE letter ADD sent_at timestamptz, ADD sent_body int8;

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
