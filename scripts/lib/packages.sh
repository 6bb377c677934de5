# shellcheck shell=bash
# The Debian packages that each script needs, installed only when missing.

install_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    command -v apt-get >/dev/null || die "install your system's equivalents of: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "ask root to run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    step "Installing ${missing[*]}"
    # Suites run side by side, and "update" does not wait for its lock.
    local apt=(flock "$DLO_CACHE/apt.lock" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0)
    "${apt[@]}" update >&2
    "${apt[@]}" install --no-install-recommends "${missing[@]}" >&2
}

# Takes COMMAND=PACKAGE pairs, so that a JDK, Go or Node installed some other way is respected.
install_commands() {
    local pair packages=()
    for pair in "$@"; do
        command -v "${pair%=*}" >/dev/null || packages+=("${pair#*=}")
    done
    install_packages "${packages[@]}"
}

install_build_packages() {
    install_packages build-essential cmake ninja-build pkg-config \
        libgrpc-dev libprotobuf-c-dev libprotobuf-dev protobuf-c-compiler protobuf-compiler \
        libpq-dev librabbitmq-dev librdkafka-dev libcurl4-openssl-dev libmicrohttpd-dev \
        libglib2.0-dev libjansson-dev libyaml-dev libzstd-dev libssl-dev zlib1g-dev libcjose-dev \
        libexpat1-dev libdeflate-dev liblz4-dev libsnappy-dev libxxhash-dev ca-certificates postgresql
}

install_test_packages() {
    install_build_packages
    install_packages libcmocka-dev libnghttp2-dev activemq pgbouncer prometheus rabbitmq-server
    install_packages fish groff-base libfaketime zsh protoc-gen-go protoc-gen-go-grpc
    install_packages php-cli php-amqp php-symfony-{amqp-messenger,dependency-injection} \
        php-symfony-{error-handler,event-dispatcher,messenger,property-access,serializer}
    install_commands javac=default-jdk-headless mvn=maven go=golang-go node=nodejs \
        npm=npm chromium=chromium openssl=openssl curl=curl
}

install_lint_packages() {
    install_build_packages
    install_packages libcmocka-dev libnghttp2-dev protoc-gen-go protoc-gen-go-grpc
    install_commands clang-format=clang-format clang-tidy=clang-tidy shellcheck=shellcheck \
        git=git npm=npm go=golang-go
}
