/* main.c: dlo, the Dead Letter Office. */
#include "cli/cli.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    return cli_run((const char *const *)argv + (argc > 0), environ);
}
