#!/bin/bash
# All that the machine of scripts/test-arm does: it runs pytest, and turns itself off.
export PATH=/opt/python/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 REQUIRE_SERVERS=1
export HASS_SANDBOX_CONFINEMENT=namespaces

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts /dev/shm
mount -t devpts -o ptmxmode=666 devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
ln -s /proc/self/fd /dev/fd
ldconfig
# Home Assistant runs only in a container or a virtual environment.
touch /.dockerenv
ip link set lo up
ip -batch /checkout/scripts/lib/lan.ip

uname -srm
mapfile -d '' arguments </arguments
cd /checkout && python -m pytest -p no:cacheprovider --color=no --verbose "${arguments[@]}"
echo "pytest exited with $?"
echo o >/proc/sysrq-trigger
sleep infinity
