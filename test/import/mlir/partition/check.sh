#!/usr/bin/env bash
# Checks `kwc partition` against other people's tools and cases. Usage: check.sh SUITE KWC [TOOL]
set -euo pipefail
suite=$1 kwc=$2 tool=${3:-}
here=$(dirname "$(realpath "$0")")
cases=$here/../../../../../shared/cases/partition

skip() {
    echo "skipped: $1"
    exit 77
}

# check FILE PREFIX OPTION...
check() {
    echo "$*"
    "$kwc" partition "$cases/$1" "${@:3}" | "$tool" "$cases/$1" --check-prefix="$2"
}

# The option sets of the files' RUN lines; the last two stand for its programmatic ones.
check_lines() {
    [[ -d $cases && -x $tool ]] || skip "needs FileCheck and ../shared"
    local file=tosa-partition-options.mlir
    check tosa-partition.mlir CHECK --split-input-file
    check tosa-partition-transpose.mlir CHECK
    check $file CHECK
    check $file ONE --partition-tag one
    check $file TWO --anchor-ops tosa.depthwise_conv2d --partition-tag two
    check $file THREE --anchor-ops tosa.depthwise_conv2d --trailing-only --partition-tag three
    check $file FOUR --anchor-ops tosa.conv2d --partition-tag four
    check $file TWO --anchor-ops tosa.depthwise_conv2d
    check $file ONE --anchor-ops tosa.conv2d,tosa.matmul,tosa.depthwise_conv2d --partition-tag one
}

# The file as it was written, and as MLIR prints it in its other forms.
accepted() {
    [[ -x $tool ]] || skip "needs mlir-opt-22"
    local form text
    for form in written --mlir-print-debuginfo --mlir-print-op-generic; do
        echo "$form"
        if [[ $form == written ]]; then
            text=$(<"$here/network.mlir")
        else
            text=$("$tool" "$here/network.mlir" "$form")
        fi
        text=$("$kwc" partition - <<<"$text" | "$tool")
        [[ $(grep -c 'call @main__part_' <<<"$text") == 2 ]]
    done
}

same_results() {
    [[ -d $cases ]] || skip "needs ../shared"
    local before after
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    "$kwc" partition "$cases/tosa-partition-run.mlir" -o "$scratch/parts.mlir"
    grep -q 'call @main__part_0' "$scratch/parts.mlir"
    before=$("$kwc" run "$cases/tosa-partition-run.mlir")
    after=$("$kwc" run "$scratch/parts.mlir")
    echo "$after"
    [[ $before == "$after" && $after =~ 5x10x8x18xf32[^-]*(-[0-9.]+) ]]
    [[ $(LC_ALL=C printf %.6f "${BASH_REMATCH[1]}") == -0.399353 ]]
}

case $suite in
lines) check_lines ;;
accepted) accepted ;;
results) same_results ;;
*) exit 2 ;;
esac
