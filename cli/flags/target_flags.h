/* -x, -k, --kernel and --module, and the specs that they apply to. */
#pragma once

#include "../cli.h"

#include "internal/probe/request.h"

struct cli_targets {
	struct lp_spec_requests specs;	/* in the order of the command line; for the owner to release */
	struct lp_spec_request pending; /* the target that the next spec gets */
	bool pending_is_used;
};

/* Before cli_parse(). Each word of the command line becomes a spec. module_letter is --module's short flag, or 0. */
void cli_add_target_flags(struct cli *cli, struct cli_targets *targets, char module_letter);

/* Takes one more spec. Its form suits the handler of a flag, with the targets as context. */
struct lp_error *cli_targets_take_spec(void *context, const char *text);

/* After cli_parse(). As in perf, a sole target may also follow its specs; any other without a spec is an error. */
struct lp_error *cli_targets_finish(struct cli_targets *targets);
