-- The catalog is read as a table: its cache may not know yet what another replica has just made.
SELECT EXISTS (SELECT FROM pg_catalog.pg_tables
                WHERE schemaname = current_schema() AND tablename = 'schema_migration');
