/* What `report` and `diff` share: the flags that shape a table, and the way that the result is shown. */
#pragma once

#include "input_flags.h"
#include "internal/report/report.h"

/* Start it zeroed, as `LP_SCOPED(cli_table) table = { 0 };`. A command may set the defaults of children and sort. */
struct cli_table {
	struct lp_report_outlet outlet; /* for options.outlet: it starts to show a long result early */
	struct cli_input input;
	struct lp_report_options options;
	unsigned int colour;
	bool children;
	struct cli *cli;
};

void cli_add_table_flags(struct cli *cli, struct cli_table *table);

/* Parses the command line and completes the options. */
struct lp_error *cli_table_parse(struct cli *cli, struct cli_table *table);

/* To -o, or through the pager. It comes after the work, so that a failure replaces no file. */
struct lp_error *cli_table_show(struct cli_table *table);

static inline void cli_table_release(struct cli_table *table)
{
	cli_input_release(&table->input);
}
LP_DEFINE_SCOPED_VALUE(cli_table)
