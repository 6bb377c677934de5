-- $1 the least id, $2 actor, $3 action, $4 job
SELECT id
  FROM audit
 WHERE id > $1::uuid AND actor = $2::text AND action = $3::text AND job = $4::text
 ORDER BY id DESC
 LIMIT 1;
