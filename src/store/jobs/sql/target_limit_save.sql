-- $1 target, $2 depth
INSERT INTO target_limit VALUES ($1::int8, $2::int8, now())
    ON CONFLICT (target) DO UPDATE SET depth = excluded.depth, found_at = excluded.found_at;
