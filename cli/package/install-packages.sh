#!/usr/bin/env bash
# install-packages.sh PACKAGE...: installs those that are missing, with an elfutils that reads .dwp and zstd.
set -euo pipefail

release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)

mirror_of() { # SUITE
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $1" | sed -n 1p
}

# Debian 12 has elfutils 0.188, and a newer one among its backports.
if [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" = installed ] &&
	{ [ "$release" != bookworm ] || pkg-config --atleast-version=0.191 libdw; }; then
	exit 0
fi
packages=("$@")
if [ "$release" = bookworm ]; then
	if [ -z "$(mirror_of bookworm-backports)" ]; then
		echo "adding bookworm-backports to apt's sources, for elfutils alone" >&2
		echo "deb $(mirror_of bookworm) bookworm-backports main" |
			"${as_root[@]}" tee /etc/apt/sources.list.d/bookworm-backports.list >/dev/null
	fi
	# Its packages must all be of one version, those that are here already too.
	mapfile -t present < <(dpkg-query -W -f '${db:Status-Status} ${source:Package} ${Package}\n' |
		sed -n 's/^installed elfutils //p')
	needed=(libdw1 libelf1)
	[[ " $* " != *" debuginfod "* ]] || needed+=(libdebuginfod1 libdebuginfod-common)
	backported='lib(dw|elf|asm|debuginfod)(1|-dev|-common)|debuginfod|elfutils'
	# `apt install -t bookworm-backports` of anything that needs libbpf brings a newer one, and its headers must match.
	[[ $(dpkg-query -W -f '${Version}' libbpf1 2>&1) != *~bpo* ]] || backported+='|libbpf-dev'
	mapfile -t packages < <(printf '%s\n' "$@" "${present[@]}" "${needed[@]}" | sort -u |
		sed -E "s,^($backported)\$,&/bookworm-backports,")
fi
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
