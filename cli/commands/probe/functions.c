/* -F: the functions of a target. */
#include "modes.h"

#include "internal/base/escape.h"
#include "internal/base/json.h"

struct lp_error *probe_functions(struct probe_command *command)
{
	LP_SCOPED(lp_function_list) list = { 0 };
	struct lp_text *out = &command->cli->out;
	struct lp_target *target;

	LP_TRY(probe_open_target(command, &command->targets.pending, &target));
	LP_TRY(lp_resolve_functions(target, command->demangle, &list));
	LP_EACH(name, &list.names) {
		if (!probe_filter_takes_name(command->filter ?: "!_* | _Z* | _R*", *name))
			continue;
		if (command->is_json) {
			lp_json_open_object(out, NULL);
			lp_json_string(out, "sym", *name);
			lp_json_close_object(out);
		} else {
			lp_text_safe(out, *name);
		}
		lp_text_char(out, '\n');
	}
	return NULL;
}
