# shellcheck shell=bash
# Sourced by the other scripts: `require rust build postgres` makes sure that those are installed.
# On Debian and Ubuntu it installs what is missing; elsewhere it names it and exits.

have() { command -v "$1" >/dev/null; }

have_java_17() {
  have java && [[ $(java -version 2>&1) =~ version\ \"([0-9]+) ]] && ((BASH_REMATCH[1] >= 17))
}

have_node_20() { have node && [[ $(node --version) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= 20)); }

have_postgres() { have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; }

have_pgbouncer() { have pgbouncer || [[ -x /usr/sbin/pgbouncer ]]; }

# lacks DESCRIPTION 'PACKAGE...': of several packages, the first that the release offers is installed.
lacks() {
  missing+=("$1")
  missing_packages+=("$2")
}

find_missing() {
  missing=() missing_packages=()
  local group
  for group; do
    case $group in
      build)
        { have cc && have c++ && have make; } || lacks 'a C and C++ toolchain with make' build-essential
        have pkg-config || lacks pkg-config pkg-config
        pkg-config --exists openssl 2>/dev/null || lacks 'the OpenSSL headers' libssl-dev
        pkg-config --exists zlib 2>/dev/null || lacks 'the zlib headers' zlib1g-dev
        ;;
      postgres) have_postgres || lacks "PostgreSQL's server programs (initdb, postgres)" postgresql ;;
      curl | git | jq | openssl | mmdebstrap | shellcheck) have "$group" || lacks "$group" "$group" ;;
      engine) compgen -G '/usr/lib/*/libdevmapper.so.*' >/dev/null || lacks libdevmapper libdevmapper1.02.1 ;;
      python) python3 -c 'import ensurepip' 2>/dev/null || lacks 'Python 3 with venv' python3-venv ;;
      node)
        have_node_20 || lacks 'Node.js 20 or later' nodejs
        have npm || lacks npm npm
        ;;
      kafka)
        have_java_17 || lacks 'Java 17 or later' 'openjdk-17-jre-headless default-jre-headless'
        have mvn || lacks Maven maven
        ;;
      jdk)
        { have javac && have_java_17; } || lacks 'a JDK, 17 or later' 'openjdk-17-jdk-headless default-jdk-headless'
        have mvn || lacks Maven maven
        ;;
      browser)
        have chromium || have chromium-browser || lacks Chromium 'chromium chromium-browser'
        have chromedriver || lacks ChromeDriver 'chromium-driver chromium-chromedriver'
        ;;
      pgbouncer) have_pgbouncer || lacks PgBouncer pgbouncer ;;
      faketime) compgen -G '/usr/lib/*/faketime/libfaketimeMT.so.1' >/dev/null || [[ -d /usr/lib/faketime ]] ||
        lacks libfaketime libfaketime ;;
      prometheus)
        have prometheus || lacks Prometheus prometheus
        have promtool || lacks promtool 'promtool prometheus'
        ;;
    esac
  done
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif [[ -t 0 && -z ${CI:-} ]]; then
    sudo "$@"
  else
    sudo --non-interactive "$@"
  fi
}

can_install() { have apt-get && { ((EUID == 0)) || have sudo; } && as_root true; }

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l \
    apt-get --yes -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
}

first_offered() {
  local package
  for package; do
    [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]] && break
  done
  echo "$package"
}

install_missing() {
  local packages=() choices status=0
  # One broken source fails the update, yet the others may have all that is needed.
  apt_get update || true
  for choices in "${missing_packages[@]}"; do
    read -ra choices <<<"$choices"
    packages+=("$(first_offered "${choices[@]}")")
  done

  # Only the programs are wanted, but these packages would also set up a service.
  local no_cluster=/etc/postgresql-common/createcluster.d/intent-ledger.conf new_services=() service
  have prometheus || new_services+=(prometheus)
  have_pgbouncer || new_services+=(pgbouncer)
  if [[ " ${packages[*]} " == *' postgresql '* ]]; then
    as_root mkdir -p "${no_cluster%/*}"
    as_root tee "$no_cluster" <<<'create_main_cluster = false' >/dev/null
  fi
  apt_get install "${packages[@]}" || status=$?
  as_root rm -f "$no_cluster"
  for service in "${new_services[@]}"; do
    [[ -e /etc/init.d/$service ]] || continue
    as_root service "$service" stop || true
    as_root update-rc.d "$service" disable || true
  done
  return $status
}

require() {
  local missing missing_packages
  if [[ " $* " == *' rust '* ]] && ! have cargo; then
    echo 'Rust is missing: cargo is not on the PATH. Install it from https://rustup.rs.' >&2
    exit 1
  fi
  find_missing "$@"
  if ((${#missing[@]})) && can_install; then
    printf 'Installing %s\n' "${missing[@]}" >&2
    install_missing >&2 || true
    find_missing "$@"
  fi
  if ((${#missing[@]})); then
    echo 'Install these, then run this again:' >&2
    local i
    for i in "${!missing[@]}"; do
      echo "  ${missing[i]} (Debian package ${missing_packages[i]// / or })" >&2
    done
    exit 1
  fi
}
