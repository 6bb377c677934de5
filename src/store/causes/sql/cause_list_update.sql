-- $1 key, $2 progress, $3 content, $4 starts, $5 how often it had been saved when it was loaded
UPDATE cause_list
   SET saves = saves + 1, saved_at = now(), progress = $2::bytea, content = $3::bytea,
       starts = $4::int8[]
 WHERE key = $1::uuid AND saves = $5::int8;
