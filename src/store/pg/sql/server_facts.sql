-- A role without pg_monitor sees no more of pg_stat_replication than who is connected, so the
-- setting tells whether commits wait. A slot stands for a standby that may be away.
SELECT current_setting('server_version'), current_setting('server_version_num')::int4 / 10000,
       current_setting('server_encoding'), current_setting('fsync')::bool,
       current_setting('full_page_writes')::bool, clock_timestamp(),
       current_setting('synchronous_standby_names'),
       EXISTS (SELECT FROM pg_replication_slots WHERE slot_type = 'physical' AND NOT temporary)
       OR EXISTS (SELECT
                    FROM pg_stat_replication AS sender
                   WHERE application_name <> 'pg_basebackup'
                     AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = sender.pid));
