#!/usr/bin/env bash
# Links published models' objects with `cc main.c model.o -lm`, and requires the bits of `kwc run`.
set -euo pipefail
kwc=$1 cases=$2/../shared/cases/onnx programs=$2/test/offline/programs
[[ -d $cases ]] || exit 77
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

constant() {
    sed -n "s/^#define MODEL_$1 //p" model.h
}

for name in ultraface mnist; do
    model=$cases/$name/model.onnx
    "$kwc" compile "$model" -o model.o
    cc "$programs/cpu_runner.c" model.o -lm -o run
    # Both formats of the stored inputs end with their raw elements.
    tail -c "$(constant INPUT_0_BYTES)" "$cases/$name"/test_data_set_0/input_0.* >input.bin
    "$kwc" run "$model" -i input.bin -o jit >/dev/null
    outputs=()
    for ((i = 0; i < $(constant OUTPUT_COUNT); i++)); do
        outputs+=(">$(constant "OUTPUT_${i}_BYTES"):output_$i")
    done
    ./run '<input.bin' "${outputs[@]}"
    for i in "${!outputs[@]}"; do
        tail -c "$(constant "OUTPUT_${i}_BYTES")" "jit/output_$i.npy" | cmp - "output_$i"
    done
done

"$kwc" compile "$model" -o again.o
cmp model.o again.o
# The file of mnist is its weights, and little else.
(($(wc -c <model.o) < $(wc -c <"$model") + 27000))

# A limit on the size of files stands for a full disk.
status=0
(ulimit -f 8 && "$kwc" compile "$model" -o model.o --name other --no-cache 2>error) || status=$?
((status == 3))
grep -q 'model.o: cannot write' error
cmp model.o again.o
cmp model.h again.h
