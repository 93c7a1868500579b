/* Each command is defined in cli/commands/, in the file of its name, and has a row in main.c. */
#pragma once

#include "cli.h"

extern const struct cli_command cli_trace, cli_record, cli_script, cli_report, cli_probe;
extern const struct cli_command cli_steps, cli_lines, cli_hist, cli_latency, cli_run;
extern const struct cli_command cli_annotate, cli_diff, cli_pack, cli_dap, cli_doctor;
