#!/usr/bin/env bash
# quota.sh PERCENT COMMAND...: runs the command where the control groups' files say that it may use that
# much of a core. The files are stand-ins in a private mount namespace: nothing is enforced or changed.
set -euo pipefail
[ "${1-}" = --inside ] || exec unshare --map-root-user --mount "$0" --inside "$@"
mount -t tmpfs none /sys/fs/cgroup
while IFS=: read -r _ _ group; do
  mkdir -p "/sys/fs/cgroup$group" "/sys/fs/cgroup/cpu$group"
  echo cpu >"/sys/fs/cgroup$group/cgroup.controllers"
  echo "${2}000 100000" >"/sys/fs/cgroup$group/cpu.max"
  echo "${2}000" >"/sys/fs/cgroup/cpu$group/cpu.cfs_quota_us"
  echo 100000 >"/sys/fs/cgroup/cpu$group/cpu.cfs_period_us"
done </proc/self/cgroup
exec "${@:3}"
