/* -d: deleting lasting probes. A glob takes only lineprobe's own, unless it is forced. */
#include "modes.h"

#include "internal/base/json.h"
#include "internal/base/string.h"

static void write_removed(struct probe_command *command, struct lp_event_name event)
{
	struct lp_text *out = &command->cli->out;

	if (command->is_json) {
		lp_json_open_object(out, NULL);
		lp_json_string(out, "group", event.group);
		lp_json_string(out, "event", event.name);
		lp_json_close_object(out);
		lp_text_char(out, '\n');
	} else if (!command->cli->quiet) {
		lp_text_printf(out, "%s %s:%s\n", command->dry_run ? "Would remove" : "Removed", event.group,
			       event.name);
	}
}

/* A probe that is in use does not keep the others from going. */
static void remove_probe(struct probe_command *command, struct lp_tracefs *tracefs,
			 const struct lp_lasting_probe *probe)
{
	struct lp_event_name name = probe->events.items[0].sites->event;
	struct lp_error *err = command->dry_run ? NULL : lp_lasting_remove(tracefs, probe);

	if (err)
		command->cli->status = cli_fail(err);
	else
		write_removed(command, name);
}

static struct lp_error *delete_matching(struct probe_command *command, struct lp_tracefs *tracefs, const char *filter)
{
	bool is_glob = strpbrk(filter, "*?[!");
	LP_SCOPED(lp_lasting_probes) probes = { 0 };
	size_t removed = 0, spared = 0;

	LP_TRY(lp_lasting_list(tracefs, &probes));
	LP_EACH(probe, &probes) {
		if (!probe_filter_takes_probe(filter, probe))
			continue;
		if (lp_lasting_probe_is_ours(probe) || command->force || !is_glob) {
			remove_probe(command, tracefs, probe);
			removed++;
		} else {
			spared++;
		}
	}
	if (spared)
		lp_notice(&command->cli->notices, LP_NOTE,
			  "'%s' spares %zu probe%s of other tools or running sessions: name one in full, or add -f",
			  filter, spared, lp_plural(spared));
	/* A glob may match nothing, so that clean-up can be repeated. */
	if (removed || is_glob)
		return NULL;
	return lp_error_hint(lp_error_new(LP_NOT_FOUND, "there is no probe '%s'", filter),
			     "'lineprobe probe -l' lists them");
}

struct lp_error *probe_delete(struct probe_command *command)
{
	LP_SCOPED(lp_tracefs) *tracefs = NULL;

	LP_EACH(filter, &command->deletions)
		LP_TRY(probe_filter_check(*filter));
	LP_TRY(lp_tracefs_open(&tracefs));
	LP_EACH(filter, &command->deletions)
		LP_TRY(delete_matching(command, tracefs, *filter));
	return NULL;
}
