-- $1 key, $2 progress, $3 content, $4 starts
INSERT INTO cause_list (key, saves, saved_at, progress, content, starts)
VALUES ($1::uuid, 1, now(), $2::bytea, $3::bytea, $4::int8[]);
