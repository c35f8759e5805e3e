#!/usr/bin/env bash
# Usage: guest.sh RIB SYSROOT KERNEL. Boots an emulated AArch64 machine that runs init.sh, and has no network.
set -euo pipefail
program=$1 sysroot=$2 kernel=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work"/root/{bin,dev,etc,lib,proc,sys,tmp}
aarch64-linux-gnu-strip -o "$work/root/bin/rib" "$program"
cp "$sysroot/bin/busybox" "$work/root/bin"
ln -s busybox "$work/root/bin/sh"
install "$(dirname "${BASH_SOURCE[0]}")/init.sh" "$work/root/init"
install "$(dirname "${BASH_SOURCE[0]}")/counting.sh" "$work/root/bin"
qemu-aarch64 -L "$sysroot" -E LD_TRACE_LOADED_OBJECTS=1 "$program" | grep -o '/[^ ]*' | while read -r library; do
  [[ $library == "$sysroot"/* ]] || library=$sysroot$library
  cp "$library" "$work/root/lib"
done
chmod -R a+rX "$work/root"
(cd "$work/root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs"

# Instructions are counted only with -icount, and PAPI knows the Cortex-A57.
timeout 600 qemu-system-aarch64 -M virt -cpu cortex-a57 -icount shift=0 -m 512 -nic none -nographic -no-reboot \
  -kernel "$kernel" -initrd "$work/initramfs" -append "console=ttyAMA0 quiet panic=-1 cryptomgr.notests \
  sysctl.kernel.perf_event_paranoid=2 sysctl.kernel.perf_user_access=1" </dev/null | tee "$work/log"
grep -q "The guest's tests passed" "$work/log"
