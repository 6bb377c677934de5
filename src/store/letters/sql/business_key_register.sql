-- $1 name, $2 selector, $3 the id from which letters surely have it, $4 whether that holds even
-- for an empty store
INSERT INTO business_key AS k (name, selector, indexed_since)
VALUES ($1::text, $2::text,
        CASE WHEN $4::bool OR EXISTS (SELECT FROM letter) THEN $3::uuid
             ELSE '00000000-0000-0000-0000-000000000000' END)
    ON CONFLICT (name) DO UPDATE
   SET selector = excluded.selector, indexed_since = excluded.indexed_since, found = 0, missing = 0
 WHERE k.selector <> excluded.selector;
