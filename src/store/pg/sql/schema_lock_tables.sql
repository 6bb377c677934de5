-- Replicas of the older version may still be at work, and take tables in any order. Waiting for one
-- table while holding another would deadlock with them. So this takes all tables or none, within less
-- than PostgreSQL's usual deadlock_timeout, and begins its next try with the one that was busy.
DO $$
DECLARE
    usual_timeout text := current_setting('lock_timeout');
    tables        regclass[];
    wanted        regclass;
    deadline      timestamptz;
BEGIN
    SELECT array_agg(c.oid ORDER BY c.relispartition, c.oid) INTO tables
      FROM pg_class c JOIN pg_class ours USING (relnamespace, relowner)
     WHERE ours.oid = 'schema_migration'::regclass AND c.relkind IN ('r', 'p', 'v');
    LOOP
        BEGIN
            -- This stalls no reader or writer, and autovacuum gives way only to a long wait.
            FOREACH wanted IN ARRAY tables LOOP
                EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', wanted);
            END LOOP;
            deadline := clock_timestamp() + interval '600 ms';
            FOREACH wanted IN ARRAY tables LOOP
                PERFORM set_config('lock_timeout', greatest(1, round(
                    1000 * extract(epoch FROM deadline - clock_timestamp())))::text, true);
                EXECUTE format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', wanted);
            END LOOP;
            EXIT;
        EXCEPTION
            WHEN lock_not_available OR deadlock_detected THEN
                tables := wanted || array_remove(tables, wanted);
                PERFORM pg_sleep(0.2);
            WHEN syntax_error OR undefined_table THEN -- It was dropped, and has no name now.
                tables := array_remove(tables, wanted);
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', usual_timeout, true);
END $$;
