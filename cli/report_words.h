/* `lineprobe report` for another command: the `report` lines of a session file. */
#pragma once

#include "cli.h"

/* words are the flags after "report". With a NULL capture they are only checked. Without -o, it appends to out. */
struct lp_error *cli_report_words(struct cli *cli, const struct lp_strings *words, const char *capture,
				  struct lp_text *out);
