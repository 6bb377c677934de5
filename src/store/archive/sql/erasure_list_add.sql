-- $1 letters, $2 their causes, $3 their sizes, $4 list
INSERT INTO erasure_list_letter (list, letter, cause, bytes)
SELECT $4::uuid, * FROM unnest($1::uuid[], $2::int8[], $3::int8[])
    ON CONFLICT DO NOTHING;
