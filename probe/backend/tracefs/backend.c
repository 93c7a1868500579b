/* The back end that needs no BPF: each event is its own trigger, and the kernel makes its fetches. */
#include "definition.h"

#include "internal/probe/install.h"

/* Probes on one instruction fire newest first. */
static struct lp_error *install(struct lp_installation *installation, struct lp_backend_host *host)
{
	for (size_t i = installation->events.count; i--;) {
		struct lp_installed_event *event = &installation->events.items[i];
		struct lp_trigger *trigger;

		event->wanted.filter = event->planned->filter;
		LP_TRY(lp_trigger_define(installation, event->planned, event->wanted, host, &trigger));
		trigger->event = event->planned;
		event->format = trigger->format;
		event->recorded = trigger->on_threads;
	}
	return NULL;
}

const struct lp_backend lp_tracefs_backend = {
	.name = "tracefs",
	.try_site = lp_definition_room,
	.try_fetch = lp_definition_width,
	.install = install,
};
