"""Makes a sanitizer's report end the process with a status of its own."""

from harness.paths import ROOT

EXIT_STATUS = 86

ENVIRONMENT = {
    "ASAN_OPTIONS": f"exitcode={EXIT_STATUS}:detect_leaks=1:detect_stack_use_after_return=1",
    "LSAN_OPTIONS": f"exitcode={EXIT_STATUS}",
    "UBSAN_OPTIONS": f"exitcode={EXIT_STATUS}:halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": f"exitcode={EXIT_STATUS}:suppressions={ROOT}/tests/threads/suppressions.txt",
    # A test that fills the disk would have gcov complain in dlo's log.
    "GCOV_ERROR_FILE": "/dev/null",
    "G_SLICE": "always-malloc",
    "G_DEBUG": "fatal-criticals",
}

# A client has one thread of dlo's, so a race there could only be gRPC's own hand-overs.
CLIENT_ENVIRONMENT = ENVIRONMENT | {"TSAN_OPTIONS": "report_bugs=0"}
