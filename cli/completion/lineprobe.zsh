#compdef lineprobe
# zsh completion for lineprobe: commands, flags, functions and, inside a quoted spec, variables.

local lineprobe=${(Q)words[1]} command=$words[2] dashes=${words[(i)--]} i
local -a found target

if (( CURRENT == 2 )); then
	found=(${(f)"$($lineprobe --help | sed -nE '/^commands:/,/^$/s/^  ([a-z]+) +/\1:/p')"})
	_describe command found
elif (( CURRENT > dashes )); then
	shift $dashes words
	(( CURRENT -= dashes ))
	_normal
elif [[ $PREFIX == -* ]]; then
	compadd -- ${(f)"$($lineprobe $command --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')"}
elif [[ $command != (probe|trace|steps|record|lines|hist|latency) ||
	$words[CURRENT-1] == (-[xkoisp]|--(exec|vmlinux|output|input|source|pid|format)) ]]; then
	_files
else
	(( dashes < $#words )) && target=(-x "$(whence -p -- ${(Q)words[dashes+1]})")
	for (( i = 3; i < dashes; i++ )); do
		case $words[i] in
		-x|--exec|-k|--vmlinux|--module) (( i < CURRENT )) && target=($words[i] ${(Q)words[i+1]}) ;;
		-p|--pid) (( $#target )) || target=(-x /proc/$words[i+1]/exe) ;;
		esac
	done
	local point=${PREFIX%% *}
	if compset -P '* '; then
		found=(${(f)"$($lineprobe probe $target -V $point 2>/dev/null | awk -F '\t' '/^\t\t/ { print $4 }')"})
	else
		found=(${(f)"$($lineprobe probe $target -F "$PREFIX*" 2>/dev/null)"})
	fi
	compadd -S '' -a found
fi
