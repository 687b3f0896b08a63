# shellcheck shell=bash
# What the scripts share. Source it; it moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH=$PATH:/usr/sbin:/sbin

# Programs that Debian lacks come from conda-forge, into this directory.
TOOLS=${HOSTHOOK_TOOLS:-/var/tmp/hosthook-tools}

say() { printf '\n== %s\n' "$*"; }
die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }
version() { sed -n 's/^project(hosthook VERSION \([^ ]*\).*/\1/p' CMakeLists.txt; }

# need PACKAGE...: installs the Debian packages that are missing.
need() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

# need_conda NAME SPEC...: installs conda-forge packages in $TOOLS/NAME, once for each list of them.
need_conda() {
  local prefix=$TOOLS/$1
  shift
  [[ $(cat "$prefix/specs" 2>/dev/null) != "$*" ]] || return 0
  local micromamba
  micromamba=$(command -v micromamba) || die "install micromamba, which fetches these from conda-forge: $*"
  say "Installing $*"
  as_root "$micromamba" create -y -q -p "$prefix" -c conda-forge "$@"
  echo "$*" | as_root tee "$prefix/specs" >/dev/null
}

# need_unpacked NAME SUITE PACKAGE,...: unpacks those packages of a Debian release, with all that they depend
# on, in $TOOLS/NAME. This machine's own packages stay as they are.
need_unpacked() {
  local prefix=$TOOLS/$1 settings log
  [[ $(cat "$prefix/specs" 2>/dev/null) != "$2 $3" ]] || return 0
  need mmdebstrap debian-archive-keyring
  say "Unpacking $3 from Debian $2"
  as_root rm -rf --one-file-system "$prefix"
  as_root mkdir -p "$TOOLS"
  # It downloads as this machine's apt does, such as through a proxy or from a snapshot that has expired.
  settings=$(apt-config dump | grep -iE '^Acquire::(https?::Proxy|Check-)' || true)
  log=$(as_root mmdebstrap --variant=extract --aptopt="${settings:-Acquire::Retries 3}" --include="$3" "$2" "$prefix" \
    2>&1 </dev/null) || die "cannot unpack $3: $log"
  echo "$2 $3" | as_root tee "$prefix/specs" >/dev/null
}

# Every library that goes into the binary. Cross builds and the licence notices follow this list.
LIBRARIES=(libssl-dev libyaml-cpp-dev libboost-filesystem-dev nlohmann-json3-dev libspdlog-dev libfmt-dev
  libcli11-dev libexpected-dev libcurl4-openssl-dev libtomlplusplus-dev libnghttp2-dev libprotozero-dev)

# The installed packages whose code is in the binary.
contained_packages() {
  # Boost's package is empty, and only depends on the one for the current version.
  local boost
  boost=$(dpkg-query -W -f '${Depends}' libboost-filesystem-dev)
  printf '%s\n' libc6-dev "libstdc++-$(g++ -dumpversion)-dev" "${LIBRARIES[@]/libboost-filesystem-dev/${boost%%[ ,]*}}"
}

need_toolchain() { need g++ cmake ninja-build python3 "${LIBRARIES[@]}"; }

# Architectures go by Debian's names. cpu_of ARCH gives the compiler's and rpm's.
cpu_of() {
  case $1 in
    amd64) echo x86_64 ;;
    arm64) echo aarch64 ;;
    *) die "cannot build for '$1'; the architectures are amd64 and arm64" ;;
  esac
}
own_arch() { uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/'; }
# Where `scripts/build --arch ARCH` builds, and the root that holds that architecture's packages.
build_dir() { if [[ $1 == "$(own_arch)" ]]; then echo build; else echo "build/$1"; fi; }
root_of() { [[ $1 == "$(own_arch)" ]] || echo "$PWD/build/$1/root"; }

# write_checksums DIR: lists every file below DIR in its SHA256SUMS.
write_checksums() {
  local sums
  sums=$(cd "$1" && find . -type f ! -name SHA256SUMS -printf '%P\0' | LC_ALL=C sort -z | xargs -0 sha256sum)
  echo "$sums" >"$1/SHA256SUMS"
}

# is_on_loopback REGISTRY: as for Docker and containerd, such a registry may speak plain HTTP.
is_on_loopback() { [[ $1 =~ ^(localhost|127(\.[0-9]+){3})([:/]|$) ]]; }

need_test_tools() {
  need libgtest-dev libgmock-dev librapidcheck-dev python3-pytest python3-jsonschema python3-yaml \
    python3-h2 iproute2 iptables nftables ipset openvswitch-switch \
    strace e2fsprogs mount util-linux containernetworking-plugins
}

need_linters() {
  need clang-format-22 clang-tidy-22 shellcheck mypy git
  need_conda lint ruff actionlint
}

# The directory that holds the distribution's CNI plugins.
cni_plugins() {
  local dir
  for dir in /usr/lib/cni /usr/libexec/cni; do
    [[ ! -x $dir/bridge ]] || { echo "$dir" && return; }
  done
  die "cannot find the CNI plugins; install containernetworking-plugins"
}

# pytest ARGS...: runs tests as root, in a mount namespace of their own.
pytest() {
  as_root env "CI=${CI:-}" "HOSTHOOK_TOOLS=$TOOLS" "CNI_PLUGINS=$(cni_plugins)" \
    "HOSTHOOK_RELEASED=${HOSTHOOK_RELEASED:-}" "LAB_CONTAINERD=${LAB_CONTAINERD:-}" \
    unshare --mount /usr/bin/python3 -B -m pytest "$@"
}
