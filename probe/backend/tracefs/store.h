/* What is kept of each lasting probe under /run/lineprobe: one file, linked under the name of each of its events. */
#pragma once

#include "internal/probe/install.h"

/* Makes the folder if need be, and holds it against other lineprobes until the descriptor is closed. */
struct lp_error *lp_store_lock(int *fd);

/* `defined` is the kernel's list, taken after the plan was installed. */
struct lp_error *lp_store_save(const struct lp_plan *plan, const struct lp_defined_sites *defined);

/*
 * Adds the probe's events and its catalog. LP_NOT_FOUND if nothing was saved for the event, or if another tool has
 * since given its name to something else. The mismatch lives in the catalog's arena.
 */
struct lp_error *lp_store_load(struct lp_event_name event, const struct lp_defined_sites *defined,
			       struct lp_lasting_probe *probe);

bool lp_store_has(struct lp_event_name event);
void lp_store_forget(struct lp_event_name event);
