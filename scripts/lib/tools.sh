# shellcheck shell=bash
# Pinned tools from PyPI and npm, installed into the cache on first use.

BUF_VERSION=1.66.0

# install_once FOLDER COMMAND...: runs COMMAND FOLDER unless an earlier run finished.
install_once() {
    local folder=$1
    shift
    (
        flock 9
        [[ ! -e $folder/.complete ]] || exit 0
        step "Installing $folder"
        rm -rf "$folder"
        "$@" "$folder" >&2
        touch "$folder/.complete"
    ) 9>"$folder.lock"
}

create_venv() {
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check -r scripts/requirements.txt
}

# Puts Python and its tools on PATH, with the harness and the API's generated stubs importable.
use_python() {
    local venv
    venv=$DLO_CACHE/python-$(sha256sum scripts/requirements.txt | cut -c1-12)
    install_once "$venv" create_venv
    export PATH=$venv/bin:$PATH
    export PYTHONPATH=$PWD:$PWD/tests:$PWD/build/python
    export PYTHONPYCACHEPREFIX=$DLO_CACHE/bytecode
    export GRPC_ENABLE_FORK_SUPPORT=0 # Our children only exec, and its fork handlers are noisy.
    python -m harness.stubs
}

use_buf() {
    local folder=$DLO_CACHE/buf-$BUF_VERSION
    install_once "$folder" npm install --silent --ignore-scripts "@bufbuild/buf@$BUF_VERSION" --prefix
    export PATH=$folder/node_modules/.bin:$PATH
}
