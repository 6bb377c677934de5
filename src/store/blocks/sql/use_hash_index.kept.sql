-- $1 whether to. The index of hashes is read only by bitmap scans, which are otherwise off.
SELECT set_config('enable_bitmapscan', $1::bool::text, true),
       set_config('enable_indexscan', (NOT $1)::text, true);
