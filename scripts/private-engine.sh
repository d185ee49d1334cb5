# shellcheck shell=bash
# Sourced by test-deploy: a Docker engine with a socket and a data root of its own. It changes no route or
# firewall rule, so its containers can only use the host's network. It needs root or sudo, and apt.

engine_home=${XDG_CACHE_HOME:-$HOME/.cache}/intent-ledger/engine

# Installing these packages would start a system service, and could remove the user's own Docker client.
unpack_engine() {
  local packages=(docker.io containerd runc "$(first_offered docker-cli docker.io)") download package
  echo "Unpacking Docker into $engine_home" >&2
  download=$(mktemp -d "$engine_home/download.XXXXXX")
  (cd "$download" && apt-get download -qq -o APT::Sandbox::User=root "${packages[@]}")
  for package in "$download"/*.deb; do dpkg-deb --extract "$package" "$download/programs"; done
  mv "$download/programs" "$engine_home/"
  rm -rf "$download"
}

# start_private_engine DIR: keeps its socket and log in DIR, and points DOCKER_HOST at it.
start_private_engine() {
  local run=$1 deadline
  # An engine without a bridge deletes this one as it starts.
  if [[ -e /sys/class/net/docker0 ]]; then
    echo 'This machine has a Docker engine, but "docker info" cannot reach it. Start it, or get access.' >&2
    exit 1
  fi
  if ! can_install; then
    echo 'No Docker engine answers. Start one: a private engine needs apt, and root or sudo.' >&2
    exit 1
  fi
  require engine
  mkdir -p "$engine_home"
  exec 9>"$engine_home/lock"
  if ! flock --nonblock 9; then
    echo "Another run is using the private engine in $engine_home." >&2
    exit 1
  fi
  if [[ ! -e $engine_home/programs ]]; then
    apt_get update || true
    unpack_engine
  fi

  export PATH=$engine_home/programs/usr/bin:$engine_home/programs/usr/sbin:$PATH
  export DOCKER_HOST=unix://$run/docker.sock
  unset DOCKER_CONTEXT DOCKER_TLS_VERIFY
  echo "Starting a private Docker engine at $DOCKER_HOST" >&2
  echo '{}' >"$run/daemon.json"
  engine_pid_file=$run/docker.pid
  # In a session of its own, so that Ctrl-C leaves it running until its containers are removed.
  as_root env PATH="$PATH:/usr/sbin:/sbin" setsid --wait dockerd --config-file "$run/daemon.json" \
    --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false \
    --host "$DOCKER_HOST" --group "$(id -gn)" --containerd-namespace intent-ledger \
    --data-root "$engine_home/data" --exec-root "$run/exec" --pidfile "$engine_pid_file" \
    >"$run/docker.log" 2>&1 9>&- &
  engine_job=$!

  deadline=$((SECONDS + 120))
  until docker info &>/dev/null; do
    if [[ ! -e /proc/$engine_job ]] || ((SECONDS > deadline)); then
      tail -n 20 "$run/docker.log" >&2
      echo 'The private engine did not start.' >&2
      exit 1
    fi
    sleep 0.2
  done
}

stop_private_engine() {
  [[ -n ${engine_job:-} ]] || return 0
  if [[ -e $engine_pid_file ]]; then as_root kill "$(<"$engine_pid_file")" || true; fi
  wait "$engine_job" || true
  engine_job=
  # The engine leaves the host's network namespace mounted here.
  local run=${engine_pid_file%/*}
  as_root umount --quiet "$run/exec/netns/default" 2>/dev/null || true
  as_root rm -rf "$run/exec"
}
