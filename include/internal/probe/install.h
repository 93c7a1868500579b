/* Putting plans into the kernel, and taking them out. */
#pragma once

#include "internal/probe/plan.h"
#include "internal/tracefs/events.h"

/*
 * All of the plan's events or none; LP_EXISTS rather than add to an event that is there. A kernel site that the
 * kernel refuses is left out with a warning, as long as its event has another.
 */
struct lp_error *lp_plan_install(struct lp_tracefs *tracefs, const struct lp_plan *plan);
struct lp_error *lp_plan_uninstall(struct lp_tracefs *tracefs, const struct lp_plan *plan);

/*
 * Adds the catalog that was saved with a lasting probe; it names every event of that probe, helpers too.
 * LP_NOT_FOUND for an event that lineprobe did not define, LP_MISMATCH if its binary was replaced since.
 */
struct lp_error *lp_lasting_catalog(struct lp_tracefs *tracefs, const char *group, const char *name,
				    struct lp_catalog *catalog);
