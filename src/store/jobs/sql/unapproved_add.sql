-- $1 id, $2 whether it is an erasure, $3 a person's keys, $4 letters, $5 amount, $6 when it is due
-- to begin, or NULL for now
INSERT INTO unapproved (id, is_erasure, person, letters, amount, begins_at)
VALUES ($1::uuid, $2::bool, $3::int8[], $4::int8, $5::text::numeric,
        coalesce($6::timestamptz, clock_timestamp()));
