# shellcheck shell=bash
# Sourced by scripts/test-deploy: puts Helm, kubectl, etcd and the Kubernetes servers on the PATH.
# What is missing comes from conda-forge, into the user's cache.

find_kubernetes_tools() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/intent-ledger/kubernetes tool program package prefix
  for tool in helm:kubernetes-helm kubectl:kubernetes-client=1.34 etcd:etcd \
    kube-apiserver:kubernetes-server=1.34 kube-controller-manager:kubernetes-server=1.34; do
    program=${tool%%:*} package=${tool#*:}
    command -v "$program" >/dev/null && continue
    prefix=$cache/${package/=/-}
    # Written last, so an installation that was cut short is done again.
    if [[ ! -e $prefix/installed ]]; then
      if ! command -v micromamba >/dev/null; then
        echo "$program is not on the PATH. Install it, or micromamba, which fetches it from conda-forge." >&2
        return 1
      fi
      echo "Fetching $package from conda-forge into $prefix" >&2
      rm -rf "$prefix"
      micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2 ||
        return
      touch "$prefix/installed"
    fi
    # Only the program itself, since a package brings others along.
    mkdir -p "$cache/bin"
    ln -sf "$prefix/bin/$program" "$cache/bin/$program"
  done
  export PATH=$PATH:$cache/bin
}

find_kubernetes_tools
