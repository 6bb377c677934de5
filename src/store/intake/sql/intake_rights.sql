-- The rights that storing some letter may need and this role lacks. It takes no lock.
SELECT current_user::text, string_agg(privilege || ' on ' || name, ', ' ORDER BY name, privilege)
  FROM (VALUES ('SELECT', '{letter,origin,cause,dedupe,unpaired,dictionary,job,block,hold,sent,
                            pair_key,delta}'::text[]),
               ('INSERT', '{letter,origin,cause,dedupe,unpaired,dictionary,timeline,event,
                            job_death,rule_match,alert_arrival,block,pair_key,delta}'),
               ('UPDATE', '{letter,cause,dedupe,unpaired,job,pair_key}'),
               ('DELETE', '{unpaired,hold}')) AS needed (privilege, names),
       unnest(names) AS name
 WHERE NOT has_table_privilege(to_regclass(name), privilege);
