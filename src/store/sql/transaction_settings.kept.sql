-- Everything is set for this transaction alone, so a pooler may sit below.
-- Every statement of dlo has an index made for it. Right after a flood the statistics are stale,
-- and the planner would otherwise collect and sort all of a cause's letters for each page,
-- or read a whole month to find 500 ids.
SELECT set_config('enable_bitmapscan', 'off', true),
       set_config('enable_seqscan', 'off', true),
       set_config('jit', 'off', true),
       -- A frozen replica must not keep its locks.
       set_config('idle_in_transaction_session_timeout', '20s', true),
       -- Only a warning tells that a commit's wait for its standby was cancelled.
       set_config('client_min_messages', 'warning', true),
       -- Anything below `on` lets a commit return before a standby has it on disk.
       CASE WHEN current_setting('synchronous_commit') <> 'remote_apply'
           THEN set_config('synchronous_commit', 'on', true)
       END;
