# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that RIB needs, and how ./quickstart and CI install them.

build_packages=(
  g++ make ninja-build cmake pkg-config gnuplot-nox fonts-dejavu-core libboost-context-dev
  libboost-program-options-dev libfftw3-dev libfmt-dev libhwloc-dev libsqlite3-dev libtomlplusplus-dev
  nlohmann-json3-dev libpapi-dev libpfm4-dev libdw-dev libzydis-dev libseccomp-dev
)
test_packages=(catch2 binutils valgrind libbenchmark-dev sqlite3 xz-utils libxml2-utils librsvg2-bin)
test_packages+=(git git-lfs libabsl-dev zstd python3 redis-server redis-tools hyperfine)
test_packages+=(gzip ncompress libavfilter-dev libavformat-dev libavcodec-dev libswscale-dev)
test_packages+=(zlib1g-dev libre2-dev libjemalloc-dev libmimalloc-dev libgoogle-perftools-dev libgc-dev)
rust_packages=(cargo rust-clippy rustfmt)
cross_packages=(g++-aarch64-linux-gnu qemu-user qemu-system-arm cpio)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt. If the build fails, install its versions of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *"i "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "These packages are missing, and there is no sudo. As root, run:" >&2
    echo "  apt-get install ${missing[*]}" >&2
    return 1
  fi
  echo "Installing these packages, as root: ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}
