-- $1 version
INSERT INTO schema_migration (version) VALUES ($1::int8);
