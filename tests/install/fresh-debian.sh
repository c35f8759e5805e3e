#!/usr/bin/env bash
# Usage: fresh-debian.sh archive FILE | readme
# Checks a release in a minimal Debian 12 from debootstrap, as an ordinary user. It needs root itself.
#   archive FILE   the relocatable archive works where there is no compiler
#   readme         both commands of the README pass on a clone of HEAD
set -euo pipefail
source=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
debootstrap --variant=minbase bookworm "$root" >/dev/null
chroot "$root" useradd --create-home user

# Runs a script as that user. The mounts end with it.
inside() {
  echo "$1" >"$root/home/user/script"
  chroot "$root" chown -R user /home/user
  # shellcheck disable=SC2016
  unshare --mount bash -ec 'for name in proc sys dev; do mount --rbind "/$name" "$0/$name"; done
    exec chroot "$0" runuser --login user --command "bash -exo pipefail script"' "$root"
}

if [[ $1 == archive ]]; then
  tar -xf "$2" -C "$root/home/user"
  # shellcheck disable=SC2016
  inside 'test -z "$(type -P cc c++ gcc)"
    mv rib-* "moved here" && PATH="$PWD/moved here/bin:$PATH"
    seq 300000 >numbers
    rib probe
    rib run quickstart --runs 2 --format csv | grep -c ,ok,
    rib ab --commands "gzip -1 -c numbers" "gzip -9 -c numbers" | grep slower
    rib watch Perl_hv_common -- perl -e "while (time - $^T < 6) { my %h = map { \$_ => 1 } 1 .. 1000 }" 2>&1 | grep "its warm time"'
else
  git clone --quiet "$source" "$root/home/user/rib"
  chroot "$root" apt-get install -qq -y sudo >/dev/null
  echo 'user ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/user"
  # A package must not start its server on the host.
  install /dev/stdin "$root/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
  inside 'cd rib && time ./quickstart build && time ./quickstart && time ./quickstart test'
fi
echo "It works on a fresh Debian."
