-- $1 cause, $2 pattern; $3 title, $4 type, $5 code and $6 frame, each NULL to keep it
UPDATE cause
   SET pattern = $2::text, title = coalesce($3::text, title), type = coalesce($4::text, type),
       code = coalesce($5::text, code), frame = coalesce($6::text, frame)
 WHERE id = $1::int8
   AND (pattern, title, type, code, frame)
       <> ($2, coalesce($3, title), coalesce($4, type), coalesce($5, code), coalesce($6, frame));
