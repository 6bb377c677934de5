-- The columns in their order here
INSERT INTO delta (only_opens, causes, months, states, letters, trend_causes, failures, first_ats,
                   last_ats, key_names, key_selectors, keys_found, keys_missing)
VALUES ($1::bool, $2::int8[], $3::int4[], $4::int2[], $5::int4[], $6::int8[], $7::int4[],
        $8::timestamptz[], $9::timestamptz[], $10::text[], $11::text[], $12::int4[], $13::int4[]);
