#!/bin/sh
# First on PATH, as `cargo`. Left alone, `cargo test` runs no target after one that fails.
if [ "$1" = test ]; then
  case " $* " in
    *" --no-fail-fast "*) ;;
    *) shift; set -- test --no-fail-fast "$@" ;;
  esac
fi
exec "$MAB_CARGO" "$@"
