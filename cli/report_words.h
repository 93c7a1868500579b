/* `lineprobe report` for another command: the `report` lines of a session file. */
#pragma once

#include "cli.h"

#include "internal/report/hit.h"

/* words are the flags after "report". This checks them for a capture that will have these events. */
struct lp_error *cli_report_words_check(struct cli *cli, const struct lp_strings *words, const struct lp_event *events,
					size_t event_count);

/* Without -o, it appends to out. */
struct lp_error *cli_report_words(struct cli *cli, const struct lp_strings *words, const char *capture,
				  struct lp_text *out);
