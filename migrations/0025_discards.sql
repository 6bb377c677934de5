-- The letters of each discard, so that it can be undone. A row is one transaction's share.
CREATE TABLE discard_chunk (
    discard uuid NOT NULL, -- its audit entry
    chunk   uuid NOT NULL, -- has the time of the step in the letters' timelines
    letters uuid[] NOT NULL,
    PRIMARY KEY (discard, chunk)
);

CREATE INDEX ON audit (action, id);
