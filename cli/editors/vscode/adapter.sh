#!/bin/sh
# For a server, put "ssh HOST" after "exec".
exec sudo -n lineprobe dap
