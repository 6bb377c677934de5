-- $1 rules. Returns the place in $1 of each that has letters due, and makes sure of its row.
WITH due AS (
    SELECT name, place
      FROM unnest($1::text[]) WITH ORDINALITY AS wanted (name, place)
     WHERE (SELECT min(due_at) FROM rule_match WHERE rule = name) <= now()
), added AS (
    INSERT INTO rule (name)
    SELECT name FROM due WHERE NOT EXISTS (SELECT FROM rule WHERE rule.name = due.name) ORDER BY name
        ON CONFLICT DO NOTHING
)
SELECT place - 1 FROM due;
