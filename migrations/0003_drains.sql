-- The health of drains, kept here so that any replica can tell it.

CREATE TABLE drain (
    broker         text NOT NULL,
    queue          text NOT NULL,
    stored         int8 NOT NULL,
    duplicates     int8 NOT NULL,
    expired        int8 NOT NULL,
    unknown_origin int8 NOT NULL,
    last_letter_at timestamptz,
    PRIMARY KEY (broker, queue)
) WITH (fillfactor = 50);

-- What one replica last said of one drain.
CREATE TABLE drain_beat (
    broker     text NOT NULL,
    queue      text NOT NULL,
    replica    uuid NOT NULL,
    state      int2 NOT NULL, -- a DrainState of proto/dlo/v1/status_service.proto
    state_at   timestamptz NOT NULL,
    beat_at    timestamptz NOT NULL,
    last_error text NOT NULL,
    warnings   text NOT NULL, -- the driver's, one a line
    backlog    int8,
    consumers  int8,          -- dlo's own among them
    PRIMARY KEY (broker, queue, replica)
) WITH (fillfactor = 50);
