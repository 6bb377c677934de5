-- $1 the hashes of message ids, $2 letters
INSERT INTO sent (message_id, letter)
SELECT * FROM unnest($1::int8[], $2::uuid[])
    ON CONFLICT DO NOTHING;
