-- Replay jobs. States, reasons and kinds are the numbers of the enums in
-- proto/dlo/v1/replay_service.proto.

CREATE TABLE job (
    id           uuid PRIMARY KEY,
    state        int2 NOT NULL,
    pause_reason int2 NOT NULL DEFAULT 0,
    detail       text NOT NULL DEFAULT '',
    actor        text NOT NULL,
    note         text NOT NULL,
    query        text NOT NULL,
    -- What never changes: a packed Job with `targets` and `repair`, and the operator's target.
    summary      bytea NOT NULL,
    to_broker    text NOT NULL,
    to_queue     text NOT NULL,
    -- A packed Repair. It may hold personal data, so it goes when the job ends.
    repair       bytea,
    pace         bytea NOT NULL, -- a packed Pace

    total        int8 NOT NULL,
    published    int8 NOT NULL DEFAULT 0,
    failed       int8 NOT NULL DEFAULT 0,
    skipped      int8 NOT NULL DEFAULT 0,
    cancelled    int8 NOT NULL DEFAULT 0,
    in_doubt     int8 NOT NULL DEFAULT 0,
    resent       int8 NOT NULL DEFAULT 0,
    died_again   int8 NOT NULL DEFAULT 0,
    unrepaired   int8 NOT NULL DEFAULT 0,

    -- The canary's step, and how many letters had been sent and had died when it began.
    step         int4 NOT NULL DEFAULT 0,
    step_sent    int8 NOT NULL DEFAULT 0,
    step_died    int8 NOT NULL DEFAULT 0,
    -- The same for the breaker, which forgets what came before it was armed.
    armed_at     timestamptz,
    armed_sent   int8 NOT NULL DEFAULT 0,
    armed_died   int8 NOT NULL DEFAULT 0,

    delay_us     int8 NOT NULL,
    start_at     timestamptz,
    ended_at     timestamptz,
    expires_at   timestamptz, -- NULL once started
    -- When a worker should next take it; NULL when there is nothing to do.
    due_at       timestamptz,
    -- Raised for each worker that takes it. The writes of any earlier one are refused.
    fence        int8 NOT NULL DEFAULT 0,
    leased_until timestamptz,

    CHECK (published + failed + skipped + cancelled + in_doubt <= total)
) WITH (fillfactor = 50);
CREATE INDEX ON job (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX ON job (expires_at) WHERE expires_at IS NOT NULL;

-- A job's pending letters, in order. A chunk is deleted when its outcomes are recorded.
CREATE TABLE job_chunk (
    job       uuid NOT NULL,
    place     int8 NOT NULL, -- of its first letter in the plan
    letters   uuid[] NOT NULL,
    revisions int8[] NOT NULL,
    -- The letters are claimed, and the broker may have them.
    held      bool NOT NULL DEFAULT false,
    -- A worker was lost while it held them.
    resend    bool NOT NULL DEFAULT false,
    PRIMARY KEY (job, place)
);

CREATE TABLE job_failure (
    job    uuid NOT NULL,
    letter uuid NOT NULL,
    kind   int2 NOT NULL,
    reason text NOT NULL,
    PRIMARY KEY (job, letter)
);

-- The second deaths of unfinished jobs, for the breaker.
CREATE TABLE job_death (
    job     uuid NOT NULL,
    ordinal int8 NOT NULL, -- the job's `died_again` with this one
    letter  uuid NOT NULL,
    PRIMARY KEY (job, ordinal)
);

-- The letters of plans that are being made, so that sorting them takes none of dlo's memory.
CREATE UNLOGGED TABLE plan_letter (
    job          uuid NOT NULL,
    letter       uuid NOT NULL,
    cause        int8 NOT NULL,
    revision     int4 NOT NULL,
    target       int4 NOT NULL,
    repair       int2 NOT NULL,
    -- Where order follows the origin's offsets: a hash of its topic and partition, and the offset.
    lane         int8,
    lane_offset  int8,
    -- Digests. Letters that share one of the first two look like one message.
    same_offset  uuid,
    same_content uuid,
    once_per     uuid
);
CREATE INDEX ON plan_letter (job);
