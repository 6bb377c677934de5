-- $1 upload, $2 offset, $3 content
INSERT INTO import_piece (upload, start, content) VALUES ($1::uuid, $2::int8, $3::bytea)
    ON CONFLICT (upload, start) DO UPDATE SET content = excluded.content;
