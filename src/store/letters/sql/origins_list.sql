-- $1 what the queue may begin with, or NULL for anything. Rows without a queue are always given.
SELECT id, broker, queue, found_in
  FROM origin
 WHERE $1::text[] IS NULL OR queue ^@ ANY($1) OR queue = '';
