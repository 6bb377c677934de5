"""A role that may not create tables is told the statement that lets it."""

import re

import pytest

from harness.server import run_dlo

# What PostgreSQL 15 and newer give a role that does not own its database.
NO_CREATE = "REVOKE CREATE ON SCHEMA public FROM PUBLIC"


def disown(postgres, database, statement):
    admin = postgres.admin_of(database)
    admin.sql(f"ALTER DATABASE {database.name} OWNER TO postgres")
    admin.sql(statement.format(role=database.user))
    return admin


@pytest.mark.parametrize(
    ("statement", "remedy"),
    [
        (NO_CREATE, "GRANT CREATE ON SCHEMA public TO {role}"),
        (
            "REVOKE ALL ON SCHEMA public FROM PUBLIC",
            "GRANT USAGE, CREATE ON SCHEMA public TO {role}",
        ),
        (
            'CREATE SCHEMA "Dead letters"; ALTER ROLE {role} SET search_path = no, "Dead letters"',
            'GRANT USAGE, CREATE ON SCHEMA "Dead letters" TO {role}',
        ),
        ("ALTER ROLE {role} SET search_path = dlo", "CREATE SCHEMA dlo AUTHORIZATION {role}"),
        ("DROP SCHEMA public", "CREATE SCHEMA {role} AUTHORIZATION {role}"),
    ],
    ids=["no CREATE", "no USAGE", "another schema", "a missing schema", "no schema"],
)
def test_the_statement_that_is_named_is_enough(postgres, database, statement, remedy):
    admin = disown(postgres, database, statement)
    remedy = remedy.format(role=database.user)

    refusal = run_dlo("migrate", "--database", database.url, status=1).stderr
    assert re.findall(r"run: (.*);", refusal) == [remedy]
    assert f"database {database.name}" in refusal
    assert remedy in run_dlo("doctor", "--database", database.url, status=1).stdout

    admin.sql(remedy)
    run_dlo("migrate", "--database", database.url)
    run_dlo("doctor", "--database", database.url)


def test_a_right_that_was_revoked_later_is_missed_before_the_next_month(postgres, dlo):
    disown(postgres, dlo.database, NO_CREATE)
    remedy = f"GRANT CREATE ON SCHEMA public TO {dlo.database.user}"

    assert remedy in run_dlo("doctor", "--database", dlo.database_url, status=1).stdout
    assert remedy in dlo.restart().process.log()
