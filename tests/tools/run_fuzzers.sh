#!/usr/bin/env bash
# Runs each libFuzzer target for SECONDS. Corpora and findings stay in build-fuzz/corpus. `./dev fuzz` calls this.
# Usage: run_fuzzers.sh SECONDS [python|gir|data|archive]...
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=$1
shift
(($#)) || set -- python gir data archive

seed() {
  case $1 in
    python) find tests/programs -name '*.py' -exec cp --backup=numbered -t "$2" {} + ;;
    gir) find tests sdk/examples -name '*.gir' -exec cp --backup=numbered -t "$2" {} + ;;
    data) printf "\x93NUMPY\1\0\x37\0{'descr': '>i2', 'fortran_order': True, 'shape': (2,2)}abcdefgh" >"$2/seed.npy" ;;
  esac
}

for target in "$@"; do
  corpus=build-fuzz/corpus/$target
  [[ -d $corpus ]] || { mkdir -p "$corpus" && seed "$target" "$corpus"; }
  echo "== $target"
  "build-fuzz/bin/fuzz_$target" "$corpus" -max_total_time="$seconds" -max_len=2048 -timeout=10 -verbosity=0 \
    -print_final_stats=1 -artifact_prefix="$corpus-"
done
