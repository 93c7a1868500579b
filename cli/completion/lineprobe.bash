# bash completion for lineprobe: commands, flags, functions and, inside a quoted spec, variables.

# Sets `target` to the flags that name the file in which the spec at the cursor is looked up.
_lineprobe_target() {
	local i
	target=()
	for ((i = 2; i + 1 < ${#COMP_WORDS[@]}; i++)); do
		case ${COMP_WORDS[i]} in
		-x | --exec | -k | --vmlinux | --module) ((i > COMP_CWORD)) || target=("${COMP_WORDS[@]:i:2}") ;;
		-p | --pid) ((${#target[@]})) || target=(-x "/proc/${COMP_WORDS[i + 1]}/exe") ;;
		--)
			((${#target[@]})) || target=(-x "$(type -P "${COMP_WORDS[i + 1]}")")
			break
			;;
		esac
	done
}

_lineprobe_specs() {
	local lineprobe=$1 spec=$2 target name
	_lineprobe_target
	if [[ $spec == *' '* ]]; then
		"$lineprobe" probe "${target[@]}" -V "${spec%% *}" | awk -F '\t' '/^\t\t/ { print $4 }' | sort -u |
			while IFS= read -r name; do printf '%s\n' "${spec% *} $name"; done
	else
		"$lineprobe" probe "${target[@]}" -F "$spec*"
	fi
}

_lineprobe_candidates() {
	local lineprobe=$1 word=$2 previous=$3 command=${COMP_WORDS[1]}
	if ((COMP_CWORD == 1)); then
		"$lineprobe" --help | awk '/^commands:/, /^$/ { if (/^  /) print $1 }'
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		[[ $previous != -- || $word == */* ]] || compgen -c -- "$word"
	elif [[ $word == -* ]]; then
		"$lineprobe" "$command" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p'
	elif [[ $command =~ ^(probe|trace|steps|record|lines|hist|latency)$ &&
		! $previous =~ ^(-[xkoisp]|--(exec|vmlinux|output|input|source|pid|format))$ ]]; then
		_lineprobe_specs "$lineprobe" "$word"
	fi
}

_lineprobe() {
	local candidate
	COMPREPLY=()
	# Names come from binaries, which are untrusted: offer none that the shell would run.
	while IFS= read -r candidate; do
		[[ $candidate == "$2"* && ${candidate#"$2"} =~ ^[[:alnum:]_.:-]*$ ]] && COMPREPLY+=("$candidate")
	done < <(_lineprobe_candidates "$@" 2>/dev/null)
	return 0
}

complete -o default -F _lineprobe lineprobe
