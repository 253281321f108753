# shellcheck shell=bash
# Python virtual environments for the scripts' own tools.

# The list of requirements is written last, so an interrupted installation never looks complete.
venv_is_ready() {
    local venv=$1
    shift
    [[ -x $venv/bin/python && -f $venv/requirements && $(<"$venv/requirements") == "$*" ]]
}

create_venv() {
    venv_is_ready "$@" && return
    local venv=$1 python=python3
    shift
    if command -v dpkg-query >/dev/null; then
        need_debian ca-certificates python3-venv
        python=/usr/bin/python3
    fi
    say "installing from PyPI into $venv: $*"
    "$python" -m venv --clear "$venv" || die "could not create $venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@" ||
        die "could not install from PyPI: $*"
    echo "$*" >"$venv/requirements"
}

# need_venv FOLDER REQUIREMENT...: makes FOLDER an environment with exactly these requirements.
need_venv() {
    venv_is_ready "$@" || exclusively "$1" create_venv "$@"
}
