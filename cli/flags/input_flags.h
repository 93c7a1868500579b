/* The flags of every command that reads captures: which ones, where their symbols are, and which hits count. */
#pragma once

#include "../cli.h"
#include "internal/report/analysis.h"

/* Start it zeroed, as `LP_SCOPED(cli_input) input = { 0 };`. The command sets options.symbols.lines. */
struct cli_input {
	struct lp_strings paths;
	struct lp_analysis_options options;
};

/* -i, which may repeat. */
void cli_add_input_flags(struct cli *cli, struct cli_input *input);

/* -j, --symfs, --vmlinux, --kallsyms, --guestvmlinux, --guestkallsyms and --inline, which is on by default. */
void cli_add_symbol_flags(struct cli *cli, struct cli_input *input);

/*
 * --time, --pid, --tid, --cpu, --comms, --dsos and --symbols. perf's commands differ in their letters for these, so
 * `letters` has those that apply, among C (cpu), c (comms), d (dsos), S (symbols) and k (vmlinux).
 */
void cli_add_filter_flags(struct cli *cli, struct cli_input *input, const char *letters);

/* With no -i, perf.data; where there is none, standard input if that is a pipe. */
const struct lp_strings *cli_input_paths(const struct cli *cli, struct cli_input *input);
struct lp_error *cli_input_open(struct cli *cli, struct cli_input *input, struct lp_analysis **ret);

/* For a command whose output has no place for them. */
void cli_warn_of_losses(struct cli *cli, const struct lp_analysis *analysis);

void cli_input_release(struct cli_input *input);
LP_DEFINE_SCOPED_VALUE(cli_input)
