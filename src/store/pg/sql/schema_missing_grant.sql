-- The statement that would let this role create tables, and the database to run it in. No row when
-- it may. current_schema() is NULL when the search path has no schema that the role may use.
WITH path AS (
    SELECT place,
           CASE WHEN trim(entry) IN ('"$user"', '$user') THEN quote_ident(current_user)
                ELSE trim(entry) END AS spelling
      FROM unnest(string_to_array(current_setting('search_path'), ','))
           WITH ORDINALITY AS entries (entry, place)
)
SELECT coalesce(
           (SELECT format('GRANT CREATE ON SCHEMA %I TO %I', nspname, current_user)
              FROM pg_namespace WHERE nspname = current_schema()),
           (SELECT format('GRANT USAGE, CREATE ON SCHEMA %I TO %I', nspname, current_user)
              FROM path JOIN pg_namespace ON spelling IN (nspname, '"' || nspname || '"')
             ORDER BY place LIMIT 1),
           (SELECT format('CREATE SCHEMA %s AUTHORIZATION %I', spelling, current_user)
              FROM path WHERE place = 1 AND spelling <> '""'),
           format('ALTER ROLE %I SET search_path = public', current_user)),
       current_database()::text
 WHERE has_schema_privilege(current_schema(), 'CREATE') IS NOT TRUE;
