-- $1 whether a draw comes next. Unlike other statements, that reads every row that it may choose,
-- and keeps tens of thousands in order.
SELECT set_config('enable_seqscan', $1::bool::text, true),
       set_config('enable_bitmapscan', $1::bool::text, true),
       set_config('work_mem', '16MB', true);
