-- Letters, their causes and counters, and the audit log.
-- State, reason and doubt are the numbers of the enums in proto/dlo/v1/letter.proto. A month is
-- 12 * year + month - 1. Every table partitioned by letter id gets one partition for each month.

CREATE TABLE schema_migration (
    version    int4 PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE month (
    month    int4 PRIMARY KEY,
    -- Some of its letters are in the archive and not here.
    archived bool NOT NULL DEFAULT false
);

CREATE TABLE origin (
    id     int8 PRIMARY KEY, -- a hash of the two names
    broker text NOT NULL,
    queue  text NOT NULL
);

CREATE TABLE cause (
    id           int8 PRIMARY KEY,
    origin       int8 NOT NULL,
    algorithm    int2 NOT NULL,
    reason       int2 NOT NULL,
    type         text NOT NULL,
    code         text NOT NULL,
    frame        text NOT NULL,
    title        text NOT NULL,
    pattern      text NOT NULL,
    note         text NOT NULL DEFAULT '',
    muted        bool NOT NULL DEFAULT false,
    created_at   timestamptz NOT NULL DEFAULT now(),
    regressed_at timestamptz
);
CREATE INDEX ON cause (origin);

-- All that changes in a letter, and what searches narrow by.
CREATE TABLE letter (
    id           uuid NOT NULL,
    cause        int8 NOT NULL,
    origin       int8 NOT NULL,
    failed_at    timestamptz NOT NULL,
    revision     int4 NOT NULL,
    replay_count int4 NOT NULL,
    size         int4 NOT NULL, -- of its parts, uncompressed
    state        int2 NOT NULL,
    reason       int2 NOT NULL,
    doubt        int2 NOT NULL,
    prior_state  int2,          -- what it was before `job` claimed it
    job          uuid,
    target       int8,          -- the origin that `job` sent it to
    previous     uuid,
    PRIMARY KEY (id)
) PARTITION BY RANGE (id);
CREATE INDEX ON letter (cause, id);
CREATE INDEX ON letter (origin, id);
CREATE INDEX ON letter (state, id);
CREATE INDEX ON letter (job, id) WHERE job IS NOT NULL;

-- What a reporter or a drain brought. It never changes.
CREATE TABLE part (
    letter     uuid NOT NULL,
    dictionary int8,
    kind       int2 NOT NULL,  -- 1 a report, 2 a drained copy
    arrival    uuid,           -- the id minted for a second part, which holds its time
    content    bytea NOT NULL, -- a format byte, then the packed Letter
    PRIMARY KEY (letter, kind)
) PARTITION BY RANGE (letter);
ALTER TABLE part ALTER content SET STORAGE EXTERNAL;

-- The frame lines of a stack trace, against which parts are compressed.
CREATE TABLE dictionary (
    id      int8 PRIMARY KEY, -- a hash of the content
    content bytea NOT NULL
);

-- Hashes of message ids, correlation ids, trace ids and business keys.
CREATE TABLE lookup (
    hash   int8 NOT NULL,
    letter uuid NOT NULL
) PARTITION BY RANGE (letter);
CREATE INDEX ON lookup (hash, letter);

-- The business keys that `lookup` holds for every letter since an id. Earlier letters are scanned.
CREATE TABLE business_key (
    name          text NOT NULL,
    selector      text NOT NULL,
    indexed_since uuid NOT NULL,
    found         int8 NOT NULL DEFAULT 0,
    missing       int8 NOT NULL DEFAULT 0,
    PRIMARY KEY (name)
);

CREATE TABLE timeline (
    letter   uuid NOT NULL,
    revision int4 NOT NULL,
    entry    bytea NOT NULL, -- a packed TimelineEntry
    PRIMARY KEY (letter, revision)
) PARTITION BY RANGE (letter);

-- Not partitioned, so that a key is unique across months.
CREATE TABLE dedupe (
    key    uuid PRIMARY KEY,
    letter uuid NOT NULL,
    -- A slow replica may then still store the first delivery.
    by_redelivery bool NOT NULL DEFAULT false
);
CREATE INDEX ON dedupe USING brin (letter);

-- Parts that wait for their other half.
CREATE TABLE unpaired (
    key    uuid NOT NULL,
    kind   int2 NOT NULL,
    mark   uuid NOT NULL, -- the letter that it is a replay of, or all zeros
    letter uuid NOT NULL,
    PRIMARY KEY (key, kind, mark, letter)
);

CREATE TABLE counter (
    cause   int8 NOT NULL,
    letters int8 NOT NULL,
    month   int4 NOT NULL,
    state   int2 NOT NULL,
    PRIMARY KEY (cause, month, state)
) WITH (fillfactor = 50);

-- Failures by the hour in which they happened.
CREATE TABLE trend (
    cause    int8 NOT NULL,
    hour     timestamptz NOT NULL,
    letters  int8 NOT NULL,
    first_at timestamptz NOT NULL,
    last_at  timestamptz NOT NULL,
    PRIMARY KEY (cause, hour)
) WITH (fillfactor = 70);

-- What alerts and rules react to, written in the transaction that made it so.
CREATE TABLE event (
    id      int8 GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at      timestamptz NOT NULL DEFAULT now(),
    kind    text NOT NULL, -- new_cause, regression, job_paused
    subject text NOT NULL  -- the id of the cause or the job
);

CREATE TABLE audit (
    id      uuid PRIMARY KEY,
    actor   text NOT NULL,
    action  text NOT NULL,
    query   text NOT NULL,
    note    text NOT NULL,
    letters int8 NOT NULL,
    job     text NOT NULL,
    cause   text NOT NULL,
    detail  text NOT NULL
);

-- Every insert into a month, and every change to one of its letters, first takes this shared.
-- Archiving takes the same lock exclusively to swap the month's partitions.
CREATE FUNCTION fence_months(months int4[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(1684827905, month)
       FROM (SELECT DISTINCT month FROM unnest(months) AS month ORDER BY month) AS sorted;
END $$;

-- Attaching a finished table, unlike CREATE TABLE PARTITION OF, stalls no reader or writer.
CREATE FUNCTION create_month(new_month int4, low uuid, high uuid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    parent text;
    child  text;
BEGIN
    INSERT INTO month VALUES (new_month) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    FOREACH parent IN ARRAY ARRAY['letter', 'part', 'lookup', 'timeline'] LOOP
        child := format('%s_%s_%s', parent, new_month / 12, to_char(new_month % 12 + 1, 'FM00'));
        EXECUTE format('CREATE TABLE %I (LIKE %I INCLUDING ALL)', child, parent);
        EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
                       parent, child, low, high);
    END LOOP;
END $$;

-- A letter's narrow row as the service reads it.
CREATE VIEW letter_row AS
SELECT l.id, l.size, l.cause, l.state, l.revision, l.doubt, l.job, l.previous, l.replay_count,
       l.reason, l.failed_at, o.broker, o.queue, l.origin
  FROM letter l
  LEFT JOIN origin o ON o.id = l.origin;
