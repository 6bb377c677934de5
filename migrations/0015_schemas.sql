-- The schemas that were fetched from registries. They are never deleted.

CREATE TABLE kept_schema (
    digest  uuid PRIMARY KEY,
    content bytea NOT NULL -- a packed BodySchema
);

-- What an id means for the letters of one origin. A registry that was reset may give an id to
-- another schema, which then gets a row with a later `since`.
CREATE TABLE kept_schema_id (
    origin   int8 NOT NULL, -- a hash of the broker and the queue's group
    id       int8 NOT NULL,
    registry int8 NOT NULL, -- a hash of its address
    since    timestamptz NOT NULL,
    digest   uuid NOT NULL REFERENCES kept_schema,
    PRIMARY KEY (origin, id, registry, since)
);
CREATE INDEX ON kept_schema_id (registry, id, since);
