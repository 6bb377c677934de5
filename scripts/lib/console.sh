# shellcheck shell=bash
# The console, which is built into console/dist, where every CMake build finds and embeds it.

has_node() {
    command -v npm >/dev/null && command -v node >/dev/null &&
        printf '18.18\n%s\n' "$(node -p process.versions.node)" | sort -C -V
}

# when_changed STAMP COMMAND PATH...: runs COMMAND unless the files are as they were when it last ran.
when_changed() {
    local stamp=$1 command=$2 digest
    shift 2
    digest=$(digest_of "$@")
    [[ -e $stamp && $(<"$stamp") == "$digest" ]] && return
    "$command" && echo "$digest" >"$stamp"
}

run_npm_ci() {
    step "Installing the console's packages"
    (cd console && npm ci --loglevel=error >&2)
}

run_vite() {
    step "Building the console"
    (cd console && npm run --silent build >&2)
}

install_console_packages() {
    when_changed console/node_modules/.installed run_npm_ci console/package-lock.json
}

build_console() {
    if command -v apt-get >/dev/null; then install_commands npm=npm; fi
    if ! has_node; then
        step "Leaving the console out: it needs npm and Node.js 18.18 or later"
        return
    fi
    install_console_packages || die "could not install the console's packages"
    when_changed console/dist/.built run_vite proto/dlo console/{src,index.html,*.json,*.ts,*.yaml} ||
        die "the console's build failed"
}
