/* Looking into a catalog. */
#include "internal/dwarf/catalog.h"

const struct lp_catalog_event *lp_catalog_find(const struct lp_catalog *catalog, const char *group, const char *name)
{
	LP_EACH(event, &catalog->events)
		if (strcmp((*event)->name, name) == 0 && strcmp((*event)->group, group) == 0)
			return *event;
	return NULL;
}

void lp_catalog_release(struct lp_catalog *catalog)
{
	LP_RELEASE(&catalog->probes);
	LP_RELEASE(&catalog->events);
	lp_arena_release(&catalog->arena);
}
