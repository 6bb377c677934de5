"""Runs a command, such as ctest, with DLO_TEST_DATABASE_URL naming a throwaway PostgreSQL."""

import signal
import subprocess
import sys

from harness import sanitizers
from harness.postgres import Postgres, memory_folder
from harness.process import environment


def main(argv: list[str]) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Postgres(parent=memory_folder()) as server:
        variables = {"DLO_TEST_DATABASE_URL": server.admin.url, **sanitizers.ENVIRONMENT}
        return subprocess.call(argv, env=environment(variables))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
