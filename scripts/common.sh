# shellcheck shell=bash
# What the scripts in this folder share. They read three variables:
#
#   QSHARD_BUILD_DIR            where to build; the default is a folder in the checkout
#   QSHARD_VENV                 where to put Python's packages; the default is venv/ in the build
#   CMAKE_BUILD_PARALLEL_LEVEL  how many jobs to run at once; the default is one for each core

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# What any build needs. OpenMP comes with gcc, and a GPU's driver brings the rest of OpenCL.
build_packages=(gcc libc6-dev make cmake libcsv-dev opencl-c-headers)

say() {
    echo "==> $*" >&2
}

# Prints the comment at the head of the script, and exits, if the first argument asks for help.
offer_help() {
    if [[ ${1-} == -h || ${1-} == --help ]]; then
        sed -n '2,/^[^#]/s/^# \?//p' "$0"
        exit 0
    fi
}

# Prints the absolute path of the build folder, given the name of the default one.
build_dir() {
    realpath --canonicalize-missing "${QSHARD_BUILD_DIR:-$root/$1}"
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        say "There is no sudo. As root, run: $*"
        return 1
    fi
}

# Takes NAME or NAME:ARCHITECTURE. Given the first, dpkg would list another architecture's copy too.
is_installed() {
    local architectures=${1#*:}
    [[ $1 == *:* ]] || architectures="all|$(dpkg --print-architecture)"
    dpkg-query --show --showformat='${db:Status-Status} ${Architecture}\n' "$1" 2>/dev/null |
        grep -xE "installed ($architectures)" >/dev/null
}

# Installs those that are missing of build_packages and of the Debian packages named.
install_packages() {
    local wanted=("${build_packages[@]}" "$@") missing=() package
    if ! command -v apt-get >/dev/null; then
        say "There is no apt-get, so this system's own forms of these must be there: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        is_installed "$package" || missing+=("$package")
    done
    if ((${#missing[@]} == 0)); then
        return
    fi

    local apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
    say "Installing with apt-get: ${missing[*]}"
    # One broken third-party source fails the update, though the lists that matter are fresh.
    "${apt[@]}" update || say "apt-get update failed; trying with the lists that there are"
    "${apt[@]}" install --yes --no-install-recommends --no-remove "${missing[@]}"
}

# Given the build folder and CMake's options, runs CMake. A new folder is set up for this machine's
# hardware alone, which builds much sooner. An older one keeps its settings.
configure_natively() {
    local options=("${@:2}")
    [[ -e $1/CMakeCache.txt ]] || options+=(-DQSHARD_NATIVE=ON)
    say "Building in $1"
    cmake -S "$root" -B "$1" "${options[@]}" >&2
}

# Given the build folder and more of CTest's options, runs tests side by side. Their idle threads
# must therefore not spin.
run_tests() {
    OMP_WAIT_POLICY=passive ctest --test-dir "$1" --output-on-failure --no-tests=error \
        --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" "${@:2}"
}

# Given the build folder, sets `venv` to an environment that has tests/python/requirements.txt, or
# the file that is named next.
prepare_venv() {
    local requirements=${2:-$root/tests/python/requirements.txt}
    venv=$(realpath --canonicalize-missing "${QSHARD_VENV:-$1/venv}")
    if cmp --silent "$requirements" "$venv/requirements.txt"; then
        return
    fi
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        say "The Python package needs python3 to be 3.11 or later; it is $(python3 --version)"
        return 1
    fi
    say "Installing Python packages with pip and uv, in $venv"
    python3 -m venv "$venv"
    # uv unpacks PyTorch three times as fast as pip. It takes a mirror from UV_DEFAULT_INDEX.
    "$venv/bin/pip" install --quiet --disable-pip-version-check 'uv==0.13.*'
    # Without bytecode, each of the tests' many processes would compile PyTorch and PennyLane anew.
    "$venv/bin/uv" pip install --quiet --compile-bytecode --python "$venv/bin/python" -r "$requirements"
    cp "$requirements" "$venv/requirements.txt"
}

# Given a folder and packages, makes the folder an environment that has them, from conda-forge.
prepare_conda() {
    local record=$1/requested.txt
    if cmp --silent "$record" - <<<"${*:2}"; then
        return
    fi
    if ! command -v micromamba >/dev/null; then
        say "This needs micromamba (https://mamba.readthedocs.io), to install: ${*:2}"
        return 1
    fi
    say "Installing with micromamba, in $1: ${*:2}"
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
    echo "${*:2}" >"$record"
}
