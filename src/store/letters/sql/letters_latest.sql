-- The greatest id in the store, and the latest month with archived letters.
SELECT (SELECT id FROM letter ORDER BY id DESC LIMIT 1),
       (SELECT max(month) FROM month WHERE archived);
