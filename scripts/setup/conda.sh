# shellcheck shell=bash
# Prefixes of conda-forge packages.

# This file is in a prefix for as long as an installation is under way. It holds "new" if the prefix
# was empty before, which is the only case in which the next attempt may erase it.
UNFINISHED=.kernelwright-unfinished

# conda_has PREFIX NAME[=VERSION]: a package's record is named NAME-VERSION-BUILD.json.
conda_has() {
    local name=${2%%=*} version='' record
    [[ $2 != *=* ]] || version=${2#*=}.
    for record in "$1/conda-meta/$name"-*.json; do
        [[ -f $record ]] || continue
        record=${record##*/}
        record=${record%-*}
        [[ ${record%-*} == "$name" && ${record##*-}. == "$version"* ]] && return
    done
    return 1
}

prefix_is_ready() {
    local prefix=$1 spec
    shift
    [[ ! -e $prefix/$UNFINISHED ]] || return 1
    for spec in "$@"; do
        conda_has "$prefix" "$spec" || return 1
    done
}

conda_install() {
    local prefix=$1 tool
    shift
    for tool in micromamba "${MAMBA_EXE:-mamba}" mamba "${CONDA_EXE:-conda}" conda; do
        if command -v "$tool" >/dev/null; then
            "$tool" install --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
            return
        fi
    done
    say "found no micromamba, mamba or conda; using py-rattler"
    need_venv "$CACHE/rattler" "${PYPI_RATTLER[@]}"
    "$CACHE/rattler/bin/python" "$ROOT/scripts/setup/rattler_install.py" "$prefix" "$@"
}

fill_prefix() {
    prefix_is_ready "$@" && return
    local prefix=$1
    shift
    local marker=$prefix/$UNFINISHED
    mkdir -p "$prefix" || die "cannot create $prefix"
    if [[ -f $marker && $(<"$marker") == new ]]; then
        say "discarding an interrupted installation in $prefix"
        find "$prefix/" -mindepth 1 -maxdepth 1 ! -name "$UNFINISHED" -exec rm -rf {} +
    elif [[ -d $prefix/conda-meta ]]; then
        echo extended >"$marker"
    elif [[ -z $(find "$prefix/" -mindepth 1 ! -name "$UNFINISHED" -print -quit) ]]; then
        echo new >"$marker"
    else
        die "$prefix is neither empty nor a conda prefix; choose another folder"
    fi
    say "installing from conda-forge into $prefix: $*"
    mkdir -p "$prefix/conda-meta"
    touch "$prefix/conda-meta/history"
    conda_install "$prefix" "$@" || die "could not install from conda-forge: $*"
    rm "$marker"
}

# need_conda PREFIX SPEC...: installs the packages into PREFIX unless it has them all.
need_conda() {
    prefix_is_ready "$@" || exclusively "$1" fill_prefix "$@"
}
