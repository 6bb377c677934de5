-- $1 a job that was just made, then the columns in their order here
UPDATE job
   SET authors = $2::int8[], sum_field = $3::text, amount = $4::text, unsummed = $5::int8,
       is_erasure = $6::bool
 WHERE id = $1::uuid;
