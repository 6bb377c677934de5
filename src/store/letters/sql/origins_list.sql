-- $1 what the queue may begin with, or NULL for anything
SELECT id, broker, queue FROM origin WHERE $1::text[] IS NULL OR queue ^@ ANY($1);
