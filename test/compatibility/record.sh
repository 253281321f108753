#!/usr/bin/env bash
# record.sh KWC FOLDER: compiles model.mlir to each stored format. A released version's folder is
# never recorded again: a format that changes gets a new version and a new folder.
# A search depends on timing, so model.tuning is not made here. Its first entry is from
# `kwc tune model.mlir --cpu x86-64 --shape arg0_0=4096`, and the others are for a larger network.
set -euo pipefail
kwc=$(realpath "$1")
mkdir -p "$2"
folder=$(realpath "$2")
cd "$(dirname "$(realpath "$0")")"

"$kwc" compile model.mlir --no-fuse --emit spirv -o "$folder/model.spv"
"$kwc" compile model.mlir --target opencl --triple x86_64-linux-gnu -o "$folder/opencl.o"
"$kwc" compile model.mlir -o "$folder/model.o"
mv "$folder/model.h" "$folder/model.h.txt"
rm "$folder/opencl.h" "$folder/model.o"
