#!/usr/bin/env bash
# manual.sh BUILD [SANITIZERS]: runs the examples of README.md, of docs/ and of `kwc COMMAND --help`,
# as they are written. Each page has a folder of its own, with the files of manual/all and of
# manual/PAGE, which stand for the reader's.
#
#   ```sh, or indented    a line that starts with kwc, cc or ./ is run, and must succeed
#   ```console            the same after "$ ", but it must print what follows; "..." is any text
#   ```c                  is compiled and run; without a main, in that of manual/fragment.c
#   ```KIND file=NAME     is saved, before anything is run
#   ```KIND from=PATH     must be a part of that file of the repository
#
# Other commands set up, build or need Python packages. The scripts that they name must exist.
set -euo pipefail
build=$(realpath "$1") sanitizers=${2:-}
here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../..")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
passed=0 failed=0

# A later flag wins, which keeps measurements short.
kwc() {
    case $1 in
    tune) "$build/bin/kwc" "$@" --seconds 0 ;;
    bench | explain) "$build/bin/kwc" "$@" --runs 1 ;;
    *) "$build/bin/kwc" "$@" ;;
    esac
}

# The linker would take half a second to look through LLVM's symbols.
cc() {
    command cc -Wall -Werror -Wno-unused -Wl,--allow-shlib-undefined \
        ${sanitizers:+"-fsanitize=$sanitizers"} "$@"
}

# The libraries are used where they were built, through links, whose paths have no spaces.
# scripts/check-package tries the installed ones.
ln -s "$root/include" "$build/lib" "$work"
pkg-config() {
    echo "-I$work/include -L$work/lib -Wl,-rpath,$work/lib -l${*: -1}"
}

# attempt PLACE COMMAND...
attempt() {
    if "${@:2}" >"$work/log" 2>&1 </dev/null; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "$1: this example fails:" && cat "$work/log"
    fi
}

run_line() {
    echo "$1"
    eval "${1#build/bin/}"
}

# check_transcript COMMAND OUTPUT
check_transcript() {
    local printed
    printed=$(eval "$1") || [[ $2 != ... ]] || return
    echo "$printed"
    [[ $2 == ... || $printed == "$2" ]]
}

run_c() {
    local source=$1
    if ! grep -q '\bmain(' "$1"; then
        grep '^#' "$1" >fragment_includes.h || true
        grep -v '^#' "$1" >fragment_body.h || true
        source=$here/manual/fragment.c
    fi
    # shellcheck disable=SC2046
    cc -DIN_MANUAL -I. -x c "$source" $(pkg-config kernelwright) -o example || return
    # A fragment need not destroy what it makes.
    ASAN_OPTIONS=detect_leaks=0 ./example
}

is_part_of() {
    [[ $(<"$root/$2") == *"$(<"$1")"* ]]
}

# run_commands PAGE FIRST_LINE FILE
run_commands() {
    local line number=$2
    while read -r line; do
        if [[ $line =~ ^((build/bin/)?kwc\ |cc\ |\./) ]]; then
            attempt "$1:$number" run_line "$line"
        elif [[ $line =~ (scripts|bench)/[^\ ]+ ]]; then
            attempt "$1:$number" ls "$root/${BASH_REMATCH[0]}"
        fi
        number=$((number + 1))
    done <"$3"
}

# Writes each block to the file blocks/LINE, and prints its first line's number, its kind and its
# mark. Each command of a transcript starts a block.
split_page() {
    awk 'function start(first) { file = "blocks/" first; printf "" >file; print first, kind, mark }
         /^```/ { fenced = !fenced; kind = substr($1, 4); mark = $2
                  if (fenced && kind != "console") start(NR + 1); next }
         fenced && kind == "console" && /^\$ / { start(NR) }
         !fenced && /^    / && !indented { kind = "sh"; mark = ""; start(NR) }
         { indented = !fenced && /^    / }
         fenced || indented { print >file }' "$1"
}

# run_page NAME FILE
run_page() {
    local line kind mark name
    name=$(basename "$1" .md)
    cp -r "$work/all" "$work/$name"
    cd "$work/$name"
    [[ ! -d $here/manual/$name ]] || cp -r "$here/manual/$name/." .
    mkdir blocks
    split_page "$2" >blocks/list
    while read -r line kind mark; do
        [[ $mark != file=* ]] || cp "blocks/$line" "${mark#file=}"
    done <blocks/list
    while read -r line kind mark; do
        case $kind,$mark in
        *,from=*) attempt "$1:$line" is_part_of "blocks/$line" "${mark#from=}" ;;
        c,) attempt "$1:$line" run_c "blocks/$line" ;;
        sh,) run_commands "$1" "$line" "blocks/$line" ;;
        console,) attempt "$1:$line" check_transcript "$(sed -n '1s/^\$ //p' "blocks/$line")" \
            "$(sed 1d "blocks/$line")" ;;
        esac
    done <blocks/list
}

# save_tensor PATH TYPE VALUES
save_tensor() {
    local type="tensor<$2>"
    echo "func.func @main(%x: $type) -> $type { return %x : $type }" >"$work/echo.mlir"
    kwc run "$work/echo.mlir" -i "$2=$3" -o "$work" >/dev/null
    install -D -m 644 "$work/output_0.npy" "$1"
}

cp -r "$here/manual/all" "$work/all"
cd "$work/all"
ln -s "$root/examples" examples
cp examples/digits.onnx digits.onnx
cp digits.onnx model.onnx
save_tensor image.npy 1x1x12x12xf32 0.5
save_tensor input.npy 2x2xf32 1,2,3,4
save_tensor cases/add/test_data_set_0/output_0.npy 2x2xf32 2,4,6,9
install -D -m 644 image.npy test_data_set_0/input_0.npy
install -D -m 644 checks.mlir models/mnist/checks.mlir
cp checks.mlir cases
cp add.mlir cases/add/model.mlir
cp add.mlir module.mlir
cp model.mlir model.tosa.mlir
for number in 0 1; do
    cp input.npy "cases/add/test_data_set_0/input_$number.npy"
done

for page in "$root"/README.md "$root"/docs/*.md; do
    run_page "${page#"$root/"}" "$page"
done
for command in $(kwc --help | sed -nE '/^commands:/,/^$/s/^  ([a-z]+) .*/\1/p'); do
    "$build/bin/kwc" "$command" --help | sed -n '/^examples:/,/^$/s/^  /    /p'
done >"$work/help.md"
run_page help "$work/help.md"

echo "$passed examples passed, $failed failed"
((passed && !failed))
