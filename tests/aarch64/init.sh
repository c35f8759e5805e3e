#!/bin/sh
# The first process of the emulated guest. It runs the checks as an ordinary user, under three settings.
export PATH=/bin
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /tmp
echo 'user:x:1000:1000::/tmp:/bin/sh' >/etc/passwd

su user -c 'counting.sh usual' &&
  sysctl -w kernel.perf_event_paranoid=1 && su user -c 'counting.sh kernel' &&
  sysctl -w kernel.perf_user_access=0 && su user -c 'counting.sh system-calls' &&
  echo "The guest's tests passed"
poweroff -f
