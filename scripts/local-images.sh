# shellcheck shell=bash
# Sourced by test-deploy: builds stand-ins for the images that it would otherwise pull. They come from this
# machine's apt sources and from Kafka's jars, and the engine's cache keeps them between runs.

# The distribution's own sources, without those of third parties.
apt_sources() {
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --format '$(ORIGIN) deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' |
    sed -nE 's/^(Debian|Ubuntu) deb /deb /p' | sort -u
}

# build_local_base IMAGE RELEASE DIR
build_local_base() {
  require mmdebstrap
  echo "Building $1 from this machine's apt sources" >&2
  apt-config dump Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until >"$3/apt.conf"
  apt_sources | as_root mmdebstrap --quiet --variant=apt --format=tar --aptopt="$3/apt.conf" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' "$2" - - >"$3/base.tar"
  docker import "$3/base.tar" "$1" >/dev/null
  rm "$3/base.tar"
}

# build_local_images DIR: works in DIR, and names the images in the DEPLOY_*_IMAGE variables.
build_local_images() {
  local release jars
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  export DEPLOY_BASE_IMAGE=intent-ledger-local-base:$release
  export DEPLOY_POSTGRES_IMAGE=intent-ledger-local-postgres:$release
  export DEPLOY_KAFKA_IMAGE=intent-ledger-local-kafka:$release

  docker image inspect "$DEPLOY_BASE_IMAGE" &>/dev/null || build_local_base "$DEPLOY_BASE_IMAGE" "$release" "$1"
  build_image "$DEPLOY_POSTGRES_IMAGE" tests/deploy/images/postgres

  jars=$(KAFKA_JARS_ONLY=1 scripts/kafka)
  cp -R tests/deploy/images/kafka "$1/kafka"
  cp -R "$jars" "$1/kafka/libs"
  build_image "$DEPLOY_KAFKA_IMAGE" "$1/kafka"
}
