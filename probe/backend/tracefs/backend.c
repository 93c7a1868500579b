/* The back end that needs no BPF: each event is its own trigger, and the kernel makes its fetches. */
#include "definition.h"

#include "internal/probe/install.h"

static struct lp_error *install_event(struct lp_installation *installation, struct lp_installed_event *event,
				      struct lp_backend_host *host)
{
	LP_SCOPED(lp_text) format = { 0 };

	LP_TRY(lp_trigger_define(installation, event->planned, host->tracefs, &format));

	struct lp_trigger *trigger = &installation->triggers.items[installation->triggers.count - 1];
	struct lp_recorded_event wanted = event->wanted;

	trigger->event = event->planned;
	wanted.attr.config = trigger->id;
	wanted.filter = event->planned->filter;
	event->format = lp_arena_strdup(&installation->arena, lp_text_string(&format));
	event->recorded = trigger->on_threads = lp_recorder_add_event(host->recorder, &wanted);

	/* Closing the last descriptor takes tens of milliseconds, in which other probes would stay in the target. */
	trigger->holders[0] = lp_trigger_add_holder(trigger, host->recorder);
	return NULL;
}

/* Probes on one instruction fire newest first. */
static struct lp_error *install(struct lp_installation *installation, struct lp_backend_host *host)
{
	for (size_t i = installation->events.count; i--;)
		LP_TRY(install_event(installation, &installation->events.items[i], host));
	return NULL;
}

const struct lp_backend lp_tracefs_backend = {
	.name = "tracefs",
	.try_site = lp_definition_room,
	.try_fetch = lp_definition_width,
	.install = install,
};
