-- $1 id, then the columns in their order here
UPDATE job
   SET state = $2::int8, pause_reason = $3::int8, detail = $4::text, actor = $5::text,
       note = $6::text, pace = $7::bytea,
       published = $8::int8, failed = $9::int8, skipped = $10::int8, cancelled = $11::int8,
       in_doubt = $12::int8, resent = $13::int8, unrepaired = $14::int8,
       step = $15::int8, step_sent = $16::int8, step_died = $17::int8,
       armed_sent = $18::int8, armed_died = $19::int8, armed_at = $20::timestamptz,
       start_at = $21::timestamptz, ended_at = $22::timestamptz, expires_at = $23::timestamptz,
       due_at = $24::timestamptz, step_at = $25::timestamptz, held_back = $26::int8,
       authors = $27::int8[], approval = $28::bytea, answer_note = $29::text,
       answer_by = $30::timestamptz, was_weighed = $2 <> 1
 WHERE id = $1::uuid;
