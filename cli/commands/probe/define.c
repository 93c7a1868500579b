/* -D: the definitions that specs come to, without the kernel. */
#include "modes.h"

#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/probe/install.h"

static void write_definitions(struct probe_command *command, const struct lp_plan *plan)
{
	const struct lp_target *target = plan->target;

	LP_EACH(event, &plan->events) {
		LP_EACH(site, &event->sites) {
			LP_SCOPED_FREE char *definition = lp_definition_of(plan->target, event, site);

			lp_text_safef(&command->cli->out, "%s\n", definition);
		}
	}
	probe_warn_of_gaps(command, plan);
	if (target->tracefs_path != target->local_path)
		lp_notice(&command->cli->notices, LP_NOTE, "tracefs cannot take the path %s, so %s stands for it, open",
			  target->name, target->tracefs_path);
}

static void write_failure_json(struct lp_text *out, const char *spec, const struct lp_error *err)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "spec", spec);
	lp_json_string(out, "error", err->message);
	lp_json_string(out, "hint", err->hint ?: "");
	if (err->column)
		lp_json_unsigned(out, "column", err->column);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}

static void define(struct probe_command *command, const struct lp_spec_request *request)
{
	LP_SCOPED(lp_plan) *plan = NULL;
	struct lp_error *err = probe_plan(command, request, &plan);

	if (err) {
		if (command->is_json)
			write_failure_json(&command->cli->out, request->text, err);
		int status = cli_fail(err);

		command->cli->status = LP_MAX(command->cli->status, status);
	} else if (command->is_json) {
		probe_write_plan_json(&command->cli->out, plan);
	} else {
		write_definitions(command, plan);
	}
}

struct lp_error *probe_define(struct probe_command *command)
{
	probe_expect_names(command);
	LP_EACH(request, &command->targets.specs) {
		define(command, request);
		LP_TRY(cli_flush(command->cli));
	}
	return NULL;
}
