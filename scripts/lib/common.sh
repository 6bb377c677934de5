# shellcheck shell=bash
# What every script starts with: strict mode, the checkout as working folder, and the helpers below.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# Tools that Debian does not package. Every checkout of one user shares them.
export DLO_CACHE=${DLO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dlo-dev}
mkdir -p "$DLO_CACHE"

step() { printf '==> %s\n' "$*" >&2; }

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# digest_of PATH...: one hash of those files, without the ones that the console's build generates.
digest_of() {
    find "$@" -type f -not -path 'console/src/gen/*' -print0 | sort -z | xargs -0 sha256sum | sha256sum
}

# Prints the comment that opens the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "scripts/${0##*/}"; }

source scripts/lib/packages.sh
source scripts/lib/tools.sh
source scripts/lib/console.sh
source scripts/lib/cmake.sh
