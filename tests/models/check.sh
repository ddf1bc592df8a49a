#!/usr/bin/env bash
# Searches every state of a model with spin. It skips if spin or gcc is missing.
#
#   check.sh safety MODEL.pml [-DSWITCH...]       no assertion fails and no thread is left stuck
#   check.sh termination MODEL.pml [-DSWITCH...]  no run goes on for ever, however unfair it is
#   check.sh finds TEXT MODEL.pml [-DSWITCH...]   the safety search ends in an error with TEXT in it
#
# An error that was not expected is followed by the steps that lead to it.
set -euo pipefail

fail() {
  echo "FAILED: $1"
  exit 1
}

expected= run_flags=(-n -m10000 -w22)
case ${1:-} in
safety) build_flags=(-O1 -DSAFETY) ;;
# No model has a progress label, so the search for cycles without progress finds every cycle.
termination) build_flags=(-O1 -DNP -DNOFAIR) run_flags+=(-l) ;;
# A planted bug is found sooner than the optimiser would be done.
finds) build_flags=(-O0 -DSAFETY) expected=${2:?finds needs a text} && shift ;;
*) fail "the first argument must be safety, termination or finds" ;;
esac
model=$(realpath -e "${2:?no model is given}")
shift 2

for program in spin gcc; do
  command -v $program >/dev/null || exec "$(dirname "$0")/../support/skip.sh" $program
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$model" model.pml
spin "$@" -a model.pml
gcc -w "${build_flags[@]}" -DMEMLIM=900 -o pan pan.c
./pan "${run_flags[@]}" >result || true
cat result

if [ -n "$expected" ]; then
  grep '^pan:1: ' result | grep -qF -- "$expected" || fail "no error mentions \"$expected\""
  exit 0
fi
if [ -e model.pml.trail ]; then
  spin "$@" -t -p -g model.pml || true
  fail "the steps above lead to an error"
fi
if grep -qiE 'not completed|too small|out of memory|MEMLIM' result ||
  ! grep -q '^Full statespace search' result || ! grep -q 'errors: 0$' result; then
  fail "the search was not exhaustive"
fi
