SELECT max(version) FROM schema_migration;
