-- A table that is published, as by CREATE PUBLICATION ... FOR ALL TABLES, takes no update or delete
-- unless it has a replica identity. Where there is no primary key, that is the whole row. It costs
-- nothing unless wal_level is logical, and setting it reads no rows.

ALTER TABLE store_identity ADD PRIMARY KEY (id);

-- Call it for each new partition: neither LIKE nor ATTACH PARTITION passes an identity on.
CREATE FUNCTION ensure_replica_identity(target regclass) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_index WHERE indrelid = target AND indisprimary) THEN
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', target);
    END IF;
END $$;

SELECT ensure_replica_identity(name::regclass)
  FROM unnest(ARRAY['lookup', 'plan_letter', 'rebuild_change', 'rule_match', 'alert_arrival',
                    'alert_rate']) AS name;

-- The months so far, and the copy of one that is being rebuilt.
SELECT ensure_replica_identity(to_regclass(name))
  FROM month, rebuild_tables(month.month), unnest(ARRAY[live, copy]) AS name
 WHERE to_regclass(name) IS NOT NULL;

-- Attaching a finished table, unlike CREATE TABLE PARTITION OF, stalls no reader or writer.
CREATE OR REPLACE FUNCTION create_month(new_month int4, low uuid, high uuid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    t record;
BEGIN
    INSERT INTO month VALUES (new_month) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    FOR t IN SELECT * FROM rebuild_tables(new_month) LOOP
        EXECUTE format('CREATE TABLE %I (LIKE %I INCLUDING ALL)', t.live, t.parent);
        PERFORM ensure_replica_identity(t.live::regclass);
        EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
                       t.parent, t.live, low, high);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION rebuild_begin(month int4, low uuid, high uuid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    t record;
BEGIN
    FOR t IN SELECT * FROM rebuild_tables(month) LOOP
        -- Autovacuum gives way to this wait, which stalls nobody, but not to the swap's short one.
        EXECUTE format('ALTER TABLE %I SET (autovacuum_enabled = false)', t.live);
        -- With the check, attaching it needs no scan.
        EXECUTE format('CREATE TABLE %1$I (LIKE %2$I INCLUDING ALL,
                            CONSTRAINT in_month CHECK (%3$I >= %4$L AND %3$I < %5$L))',
                       t.copy, t.parent, t.key, low, high);
        PERFORM ensure_replica_identity(t.copy::regclass);
    END LOOP;
    DELETE FROM rebuild_change WHERE letter >= low AND letter < high;
    PERFORM set_config('lock_timeout', '400ms', true);
    EXECUTE format('CREATE TRIGGER note_change AFTER INSERT OR UPDATE OR DELETE ON %I
                        FOR EACH ROW EXECUTE FUNCTION rebuild_note_change()',
                   (SELECT live FROM rebuild_tables(month) WHERE parent = 'letter'));
END $$;
