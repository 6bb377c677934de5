-- $1 ids, $2 to $5 the blocks and the arrivals of their old parts, $6 the hashes of the message ids
-- of those that were sent. A second part that came after the upgrade is in a block already.
WITH new AS (
    SELECT *
      FROM unnest($1::uuid[], $2::uuid[], $3::uuid[], $4::uuid[], $5::uuid[], $6::int8[])
           AS new (id, report_block, copy_block, report_arrival, copy_arrival, message_id)
), were_sent AS (
    INSERT INTO sent (message_id, letter)
    SELECT message_id, id FROM new WHERE message_id IS NOT NULL
        ON CONFLICT DO NOTHING
)
UPDATE letter l
   SET has_old_parts = false,
       report_block = coalesce(new.report_block, l.report_block),
       copy_block = coalesce(new.copy_block, l.copy_block),
       report_arrival = coalesce(new.report_arrival, l.report_arrival),
       copy_arrival = coalesce(new.copy_arrival, l.copy_arrival),
       sent_message_id = coalesce(new.message_id, l.sent_message_id)
  FROM new
 WHERE l.id = new.id AND l.id = ANY($1);
