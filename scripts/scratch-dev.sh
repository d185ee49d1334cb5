# shellcheck shell=bash
# Sourced by the scripts that try the command as a new user would: moves to an empty directory, `$scratch`,
# which is removed at the end, and forgets any ledger that the caller's variables name.

scratch=$(mktemp -d "${TMPDIR:-/tmp}/intent-ledger-scratch.XXXXXX")
trap 'stop_dev; rm -rf "$scratch"' EXIT
cd "$scratch" || exit
unset "${!INTENT_LEDGER_@}" "${!OTEL_@}"
export XDG_STATE_HOME=$scratch/state

# start_dev BINARY: runs `dev` in the current directory, on free ports, and returns once it takes orders.
start_dev() {
  local deadline=$((SECONDS + 120))
  "$1" dev --listen 127.0.0.1:0 --console-listen 127.0.0.1:0 >dev.log 2>&1 &
  dev_pid=$!
  until [[ -e .dev/dev.json ]]; do
    if ! kill -0 "$dev_pid" 2>/dev/null || ((SECONDS > deadline)); then
      cat dev.log >&2
      return 1
    fi
    sleep 0.2
  done
}

stop_dev() {
  if [[ -n ${dev_pid:-} ]] && kill "$dev_pid" 2>/dev/null; then
    wait "$dev_pid" || true
  fi
  dev_pid=
}
