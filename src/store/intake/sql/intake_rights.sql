-- The rights that storing some letter may need and this role lacks. It takes no lock.
SELECT current_user::text, string_agg(privilege || ' on ' || name, ', ' ORDER BY name, privilege)
  FROM (VALUES ('SELECT', '{letter,origin,cause,dedupe,unpaired,dictionary,job}'::text[]),
               ('INSERT', '{letter,origin,cause,dedupe,unpaired,dictionary,timeline,event,
                            job_death,rule_match,alert_arrival}'),
               ('UPDATE', '{letter,cause,dedupe,unpaired,job}'),
               ('DELETE', '{unpaired}')) AS needed (privilege, names),
       unnest(names) AS name
 WHERE NOT has_table_privilege(to_regclass(name), privilege);
