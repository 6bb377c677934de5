/* main.c: dlo, the Dead Letter Office. */
#include "base/failpoint.h"
#include "cli/cli.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    failpoints_start();
    return cli_run((const char *const *)argv + (argc > 0), environ);
}
