/* Each command is defined in cli/commands/, in the file of its name, and has a row in main.c. */
#pragma once

#include "cli.h"

#include "internal/report/analysis.h"

extern const struct cli_command cli_trace, cli_record, cli_script, cli_report, cli_probe;
extern const struct cli_command cli_steps, cli_lines, cli_hist, cli_latency, cli_run;
extern const struct cli_command cli_annotate, cli_diff, cli_pack, cli_dap, cli_doctor;

/* `lineprobe report` for another command: the `report` lines of a session file. */

/* words are the flags after "report". This checks them for a capture that will have these events. */
struct lp_error *cli_report_words_check(struct cli *outer, const struct lp_strings *words,
					const struct lp_events *events);

/* Without -o, it appends to out. */
struct lp_error *cli_report_words(struct cli *outer, const struct lp_strings *words, const char *capture,
				  struct lp_text *out);
