-- The copies that jobs have sent, for one that dies and has lost its header. Rows are kept as long
-- as duplicate keys are.
CREATE TABLE copy_sent (
    message     int8 NOT NULL, -- a digest of its body, with or without its message id
    sent_at     timestamptz NOT NULL,
    job         uuid NOT NULL,
    broker      text NOT NULL,
    queue       text NOT NULL,
    correlation int4 NOT NULL, -- checksums, or 0 when it has none
    key         int4 NOT NULL
);
CREATE INDEX ON copy_sent (message, sent_at);
CREATE INDEX ON copy_sent (sent_at);
ALTER TABLE copy_sent REPLICA IDENTITY FULL;
