-- What drains need so that they take everything, and only for their own store.

-- One row. Drains write its id beside their Kafka offsets, where other installations see it.
CREATE TABLE store_identity (
    id uuid NOT NULL
);
CREATE UNIQUE INDEX store_identity_one_row ON store_identity ((true));
INSERT INTO store_identity VALUES (gen_random_uuid());

-- The last stored message of a RabbitMQ stream, for which the broker keeps no position.
CREATE TABLE stream_position (
    broker      text NOT NULL,
    queue       text NOT NULL,
    generation  int8 NOT NULL, -- how often the stream was found to be made anew
    last_offset int8 NOT NULL,
    digest      uuid NOT NULL, -- of that message
    PRIMARY KEY (broker, queue)
) WITH (fillfactor = 50);
