#!/usr/bin/env bash
# run.sh NAME BIN_DIR runs one fuzzer in the current folder, on a fresh copy of its seeds.
set -euo pipefail

name=$1
bin=$2
here=$(dirname "$0")
corpus=$name-corpus

rm -rf "$corpus"
mkdir "$corpus"
if [[ -d $here/seeds/$name ]]; then
    cp "$here/seeds/$name"/* "$corpus"
fi
if [[ -f $here/seeds/$name.yaml ]]; then
    "$bin/pack_seeds" "$here/seeds/$name.yaml" "$corpus"
fi

options=(-max_len=4096 -timeout=10 -malloc_limit_mb=512 "-artifact_prefix=$name-")
if [[ -f $here/$name.dict ]]; then
    options+=("-dict=$here/$name.dict")
fi
if [[ -n ${FUZZ_SECONDS-} ]]; then
    options+=("-max_total_time=$FUZZ_SECONDS")
else
    options+=(-seed=1 -runs=50000)
fi
exec "$bin/${name}_fuzz" "${options[@]}" "$corpus"
