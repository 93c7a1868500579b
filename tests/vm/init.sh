#!/boot/busybox sh
# The guest's first process: mounts what the host shares, then runs the jobs that it names on the PCI serial port.
# shellcheck shell=dash
/boot/busybox --install -s /boot
export PATH=/boot

for module in /modules/*; do
	[ ! -e "$module" ] || insmod "$module"
done
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t securityfs securityfs /sys/kernel/security
mount -t debugfs debugfs /sys/kernel/debug
mount -t tracefs tracefs /sys/kernel/tracing
mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /tmp
ip link set lo up
ln -s /proc/self/fd/0 /dev/stdin
ln -s /proc/self/fd/2 /dev/stderr
ln -s /proc/self/fd /dev/fd
ln -s /proc/self/fd/1 /dev/stdout
while read -r tag mode folder; do
	mkdir -p "$folder"
	mount -t virtiofs -o "$mode" "$tag" "$folder"
done </shares
for setting in /sys/class/bdi/*/read_ahead_kb; do
	echo 2048 >"$setting" # each request to the host is slow, whatever its size
done
layers=/kernel/image/usr
[ ! -d /kernel/debug ] || layers=$layers:/kernel/debug/usr
mount -t overlay -o "lowerdir=$layers:/host-usr" overlay /usr || mount -o bind /host-usr /usr

port=/dev/$(find /sys/devices -path '*/pci*' -name 'ttyS*' | sed 's,.*/,,')
# shellcheck disable=SC2094
exec <"$port" 3>"$port"
stty raw -echo
echo ready >&3
# In a subshell: the first process inherits orphans, and their signals would interrupt its reads and redirections.
(while read -r seconds job; do
	HOME=/root PATH=/usr/sbin:/usr/bin /boot/timeout -s KILL "$seconds" /bin/sh "$job/script" \
		</dev/null >"$job/stdout" 2>"$job/stderr" 3>&-
	echo $? >&3
done)
poweroff -f
