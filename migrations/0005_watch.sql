-- Rules, alerts and the outbox. Rules, alerts and notifiers go by their names in the config.

-- The letters of one batch that a rule matched, until the rule has dealt with them. The rule ''
-- holds letters that got their second part, and must be matched again as a whole.
CREATE TABLE rule_match (
    rule     text NOT NULL,
    due_at   timestamptz NOT NULL,
    revision int4 NOT NULL, -- A letter that no longer has it is left alone.
    letters  uuid[] NOT NULL
);
CREATE INDEX ON rule_match (rule, due_at);
ALTER TABLE rule_match ALTER letters SET STORAGE EXTERNAL;

-- What each rule has done. Whoever acts for a rule holds its row.
CREATE TABLE rule (
    name       text PRIMARY KEY,
    done       int8 NOT NULL DEFAULT 0,
    exhausted  int8 NOT NULL DEFAULT 0,
    too_old    int8 NOT NULL DEFAULT 0,
    unsendable int8 NOT NULL DEFAULT 0,
    jobs       int8 NOT NULL DEFAULT 0,
    last_job   uuid,
    last_at    timestamptz,
    last_error text NOT NULL DEFAULT '',
    rests_until timestamptz NOT NULL DEFAULT '-infinity'
) WITH (fillfactor = 50);

-- How often rules have sent a message, by a digest of its content and target: for one that comes
-- back with nothing else to know it by.
CREATE TABLE rule_send (
    key     uuid PRIMARY KEY,
    sends   int4 NOT NULL,
    sent_at timestamptz NOT NULL
);
CREATE INDEX ON rule_send (sent_at);

-- Letters on their way to a rule's webhook.
CREATE TABLE compensation (
    letter    uuid PRIMARY KEY,
    rule      text NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    due_at    timestamptz NOT NULL DEFAULT now(),
    attempts  int4 NOT NULL DEFAULT 0
);
CREATE INDEX ON compensation (due_at);

-- For a rate alert: the cause of each letter of one batch that it matched, and the sums of those.
CREATE TABLE alert_arrival (
    alert  text NOT NULL,
    at     timestamptz NOT NULL DEFAULT now(),
    causes int8[] NOT NULL
);
ALTER TABLE alert_arrival ALTER causes SET STORAGE EXTERNAL;
CREATE TABLE alert_rate (
    alert   text NOT NULL,
    at      timestamptz NOT NULL,
    cause   int8 NOT NULL,
    letters int8 NOT NULL
);

-- A cause, job or drain that an alert has to tell of, or has told of.
CREATE TABLE alert_subject (
    alert         text NOT NULL,
    subject       text NOT NULL,
    pending_since timestamptz,
    told_at       timestamptz,
    PRIMARY KEY (alert, subject)
);

CREATE TABLE outbox (
    id        int8 GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    notifier  text NOT NULL,
    alert     text NOT NULL,
    notice    bytea NOT NULL, -- a packed Notice
    queued_at timestamptz NOT NULL DEFAULT now(),
    due_at    timestamptz NOT NULL DEFAULT now(),
    attempts  int4 NOT NULL DEFAULT 0
);

-- Every scrape counts the running and the paused.
CREATE INDEX ON job (state) WHERE state IN (2, 3);
