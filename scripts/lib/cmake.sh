# shellcheck shell=bash
# The build folders that the scripts use, and how each is configured.

# For builds that run whole suites and meet no debugger. Tests start dlo many thousand times, and a
# position-independent program would first relocate all of the sanitizers' tables.
quick_to_run=(-DCMAKE_BUILD_TYPE=Debug '-DCMAKE_C_FLAGS_DEBUG=-Og -g1 -fno-pie'
    -DCMAKE_EXE_LINKER_FLAGS=-no-pie)

# build_targets FOLDER [TARGET...]
build_targets() {
    local folder=$1 options
    shift
    case $folder in
    build) options=(-DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF) ;;
    build/sanitize) options=(-DCMAKE_BUILD_TYPE=Debug '-DDLO_SANITIZE=address,undefined') ;;
    build/coverage)
        options=("${quick_to_run[@]}" '-DDLO_SANITIZE=address,undefined' -DDLO_COVERAGE=ON)
        ;;
    build/threads) options=("${quick_to_run[@]}" -DDLO_SANITIZE=thread) ;;
    build/fuzz)
        # gcc owns the compiler warnings; clang would only add false ones about cleanup attributes.
        # Nor does clang define the macro that makes arenas show their overruns.
        options=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_COMPILER=clang
            '-DCMAKE_C_FLAGS_DEBUG=-O1 -g1 -w -D__SANITIZE_ADDRESS__'
            '-DDLO_SANITIZE=fuzzer-no-link,address,undefined')
        ;;
    *) options=(-DCMAKE_BUILD_TYPE=Debug) ;;
    esac
    if [[ $folder == build || ! $folder/build.ninja -nt scripts/lib/cmake.sh ]]; then
        CMAKE_GENERATOR=Ninja cmake -S . -B "$folder" "${options[@]}" >/dev/null
    fi
    local log=$folder/build.log
    if [[ -t 2 ]]; then
        cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}" >&2
    elif ! cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}" >"$log" 2>&1; then
        grep -v '^\[' "$log" >&2
        die "the build in $folder failed"
    fi
}

# Leaves the program in $DLO_BUILD/dlo: the optimised build, unless the caller chose another.
build_dlo() {
    export DLO_BUILD=${DLO_BUILD:-build}
    install_build_packages
    build_console
    step "Building $DLO_BUILD/dlo"
    build_targets "$DLO_BUILD" dlo
}
