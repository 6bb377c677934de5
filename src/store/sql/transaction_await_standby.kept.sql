-- A commit waits for the standbys only if its transaction has an id and has written to the log.
-- The empty message sees to both, so that one which only read waits for the rows that it saw.
SELECT pg_logical_emit_message(true, 'dlo', ''::text)
 WHERE current_setting('synchronous_standby_names') <> '';
