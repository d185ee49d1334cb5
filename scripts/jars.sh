# shellcheck shell=bash
# Sourced by the scripts that run Java programs. They keep what they fetch or compile in one cache.

jar_cache=${XDG_CACHE_HOME:-$HOME/.cache}/intent-ledger

checksum() { cat "$@" | cksum | cut -d' ' -f1; }

# build_once DIRECTORY COMMAND...: unless DIRECTORY exists, runs COMMAND with one more argument, a directory
# to create, and renames that to DIRECTORY.
build_once() {
  local directory=$1 scratch
  shift
  [[ ! -e $directory ]] || return 0
  mkdir -p "${directory%/*}"
  scratch=$(mktemp -d "${directory%/*}/partial.XXXXXX")
  if "$@" "$scratch/${directory##*/}" >&2; then
    # The rename is atomic, so a concurrent start finds all of the files or none, and may win the race.
    mv "$scratch/${directory##*/}" "${directory%/*}/" 2>/dev/null || true
  fi
  rm -rf "$scratch"
  [[ -e $directory ]]
}

copy_dependencies() {
  echo "Fetching the jars of ${1##*/} from Maven Central into $jar_cache"
  mvn --batch-mode --quiet --file "$1" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$2"
}

# fetch_jars NAME POM: prints the directory that holds the POM's dependencies.
fetch_jars() {
  local libs
  libs=$jar_cache/$1-$(checksum "$2")/libs
  build_once "$libs" copy_dependencies "$2" && echo "$libs"
}

# For a JVM that starts fast and shares a small machine. The heap grows only as needed.
# shellcheck disable=SC2034
small_jvm=(-Xms32m -Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:+ExitOnOutOfMemoryError
  -Djava.net.preferIPv4Stack=true)
