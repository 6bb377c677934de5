-- $1 lowest id, $2 highest id, $3 an id to leave out, $4 states, $5 actor, $6 limit,
-- $7 origins or NULL for any
SELECT summary, pace, id, state, pause_reason, detail, actor, note, query,
       total, published, failed, skipped, cancelled, in_doubt, resent, died_again, unrepaired,
       held_back, start_at, ended_at, expires_at, to_broker, to_queue,
       step, step_sent, step_died, coalesce(step_at, armed_at), armed_sent, armed_died, armed_at,
       delay_us, due_at, fence, clock_timestamp(),
       authors, sum_field, amount, unsummed, approval, answer_note, is_erasure, erasure_run
  FROM job
 WHERE id BETWEEN $1::uuid AND $2::uuid
   AND id IS DISTINCT FROM $3::uuid
   AND (cardinality($4::int8[]) = 0 OR state = ANY ($4::int8[]))
   AND $5::text IN ('', actor)
   AND ($7::int8[] IS NULL OR origins <@ $7)
 ORDER BY id DESC
 LIMIT $6::int8;
