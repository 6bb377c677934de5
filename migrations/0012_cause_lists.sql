-- A list of causes that is being counted, or read page by page. Any replica may get the next call.
-- It can be made again, so it is not worth a place in the WAL.
CREATE UNLOGGED TABLE cause_list (
    key      uuid PRIMARY KEY, -- a digest of the page token's id and of the request
    saves    int8 NOT NULL,
    saved_at timestamptz NOT NULL,
    progress bytea NOT NULL,
    content  bytea NOT NULL,
    starts   int8[]            -- once it is counted: where each chunk of `content` begins, and its end
);
-- Not compressed, so that one chunk can be read alone.
ALTER TABLE cause_list ALTER content SET STORAGE EXTERNAL;

-- It had no open letter when housekeeping last looked. Counting an origin's open causes skips these.
ALTER TABLE cause ADD is_idle bool NOT NULL DEFAULT false;
CREATE INDEX ON cause (origin) WHERE NOT is_idle;
