/* Putting plans into the kernel, and taking them out. */
#pragma once

#include "internal/probe/backend.h"

/* The line that defines one site of a plan for tracefs: "p:GROUP/NAME PLACE ARGUMENTS". The caller frees it. */
char *lp_definition_of(struct lp_target *target, const struct lp_planned_event *event,
		       const struct lp_planned_site *site);

/* Defines the event as the installation's next trigger, and adds that to the recorder with the attributes wanted. */
struct lp_error *lp_trigger_define(struct lp_installation *installation, const struct lp_planned_event *event,
				   struct lp_recorded_event wanted, const struct lp_backend_host *host,
				   struct lp_trigger **ret);

/*
 * LP_EXISTS rather than add to an event that is there. A kernel site that the kernel refuses is left out with a
 * warning, as long as the event has another.
 */
struct lp_error *lp_event_define(struct lp_tracefs *tracefs, struct lp_target *target,
				 const struct lp_planned_event *event);

/*
 * Adds the catalog that was saved with a lasting probe; it names every event of that probe, helpers too.
 * LP_NOT_FOUND for an event that lineprobe did not define, LP_MISMATCH if its binary was replaced since.
 */
struct lp_error *lp_lasting_catalog(struct lp_tracefs *tracefs, const char *group, const char *name,
				    struct lp_catalog *catalog);

struct lp_plans {
	LP_ITEMS(struct lp_plan *);
};

/* Installs every plan or none, and saves what reads their hits under /run/lineprobe. */
struct lp_error *lp_lasting_add(struct lp_tracefs *tracefs, const struct lp_plans *plans);

/* A probe that is in the kernel: one of ours with all its events, or one event of anybody else's. */
struct lp_lasting_probe {
	LP_VECTOR(struct lp_defined_event) events; /* the first gives the probe its name */
	struct lp_catalog catalog;		   /* empty for another's */
	const char *mismatch;			   /* how it has gone stale, as when its binary was replaced; or NULL */
};

static inline bool lp_lasting_probe_is_ours(const struct lp_lasting_probe *probe)
{
	return probe->catalog.probes.count;
}

struct lp_lasting_probes {
	LP_ITEMS(struct lp_lasting_probe);
	struct lp_defined_sites sites;
};

struct lp_error *lp_lasting_list(struct lp_tracefs *tracefs, struct lp_lasting_probes *probes);
void lp_lasting_probes_release(struct lp_lasting_probes *probes);
LP_DEFINE_SCOPED_VALUE(lp_lasting_probes)

struct lp_error *lp_lasting_remove(struct lp_tracefs *tracefs, const struct lp_lasting_probe *probe);
