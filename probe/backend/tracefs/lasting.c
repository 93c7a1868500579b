/* Probes that outlive the command that added them. */
#include "store.h"

static struct lp_error *remove_event(struct lp_tracefs *tracefs, const struct lp_defined_site *site)
{
	LP_TRY(lp_tracefs_remove(tracefs, site->kind, site->event.group, site->event.name));
	lp_store_forget(site->event);
	return NULL;
}

/* `added` gains one site for each event that was defined. */
static struct lp_error *define_and_save(struct lp_tracefs *tracefs, const struct lp_plans *plans,
					struct lp_defined_sites *added)
{
	LP_SCOPED(lp_defined_sites) defined = { 0 };

	LP_EACH(plan, plans) {
		LP_EACH(event, &(*plan)->events) {
			LP_TRY(lp_event_define(tracefs, (*plan)->target, event));
			LP_PUSH(added,
				{ lp_target_probe_kind((*plan)->target), .event = { event->group, event->name } });
		}
	}
	LP_TRY(lp_tracefs_list(tracefs, &defined));
	LP_EACH(plan, plans)
		LP_TRY(lp_store_save(*plan, &defined));
	return NULL;
}

struct lp_error *lp_lasting_add(struct lp_tracefs *tracefs, const struct lp_plans *plans)
{
	LP_SCOPED_FD int lock = -1;
	LP_SCOPED(lp_defined_sites) added = { 0 };

	LP_TRY(lp_store_lock(&lock));
	struct lp_error *err = define_and_save(tracefs, plans, &added);

	for (size_t i = 0; err && i < added.count; i++)
		lp_error_free(remove_event(tracefs, &added.items[i]));
	return err;
}

static void lp_lasting_probe_release(struct lp_lasting_probe *probe)
{
	LP_RELEASE(&probe->events);
	lp_catalog_release(&probe->catalog);
	probe->mismatch = NULL;
}
LP_DEFINE_SCOPED_VALUE(lp_lasting_probe)

struct lp_error *lp_lasting_catalog(struct lp_tracefs *tracefs, const char *group, const char *name,
				    struct lp_catalog *catalog)
{
	struct lp_event_name event = { group, name };
	LP_SCOPED(lp_defined_sites) defined = { 0 };
	LP_SCOPED(lp_lasting_probe) probe = { 0 };
	LP_SCOPED(lp_text) encoded = { 0 };

	if (!lp_store_has(event))
		return lp_error_new(LP_NOT_FOUND, "lineprobe did not define %s:%s", group, name);
	LP_TRY(lp_tracefs_list(tracefs, &defined));
	LP_TRY(lp_store_load(event, &defined, &probe));
	if (probe.mismatch)
		return lp_error_hint(lp_error_new(LP_MISMATCH, "%s:%s is stale: %s", group, name, probe.mismatch),
				     "delete it with 'lineprobe probe -d %s:%s', and add it again", group, name);
	lp_catalog_encode(&probe.catalog, &encoded);
	return lp_catalog_decode(lp_text_view(&encoded), catalog);
}

/* One whose saved part cannot be read is listed as anybody's would be, so that it can still be deleted. */
static struct lp_lasting_probe probe_of(struct lp_defined_event event, struct lp_defined_sites *defined)
{
	struct lp_lasting_probe probe = { 0 };
	LP_SCOPED(lp_error) *err = lp_store_load(event.sites->event, defined, &probe);

	if (!err)
		return probe;
	lp_lasting_probe_release(&probe);
	probe = (struct lp_lasting_probe){ 0 };
	if (err->cause != LP_NOT_FOUND)
		probe.mismatch = lp_arena_strdup(&defined->arena, err->message);
	LP_PUSH(&probe.events, event);
	return probe;
}

struct lp_error *lp_lasting_list(struct lp_tracefs *tracefs, struct lp_lasting_probes *probes)
{
	struct lp_defined_sites *defined = &probes->sites;

	LP_TRY(lp_tracefs_list(tracefs, defined));
	LP_SCOPED_FREE bool *is_listed = lp_alloc(defined->count + 1, sizeof(bool));

	for (size_t i = 0; i < defined->count;) {
		struct lp_defined_event event = lp_defined_event_named(defined, defined->items[i].event);

		if (!is_listed[i]) {
			const struct lp_lasting_probe *probe = LP_PUSH(probes, probe_of(event, defined));

			LP_EACH(part, &probe->events)
				is_listed[part->sites - defined->items] = true;
		}
		i += event.site_count;
	}
	return NULL;
}

void lp_lasting_probes_release(struct lp_lasting_probes *probes)
{
	LP_EACH(probe, probes)
		lp_lasting_probe_release(probe);
	LP_RELEASE(probes);
	lp_defined_sites_release(&probes->sites);
}

struct lp_error *lp_lasting_remove(struct lp_tracefs *tracefs, const struct lp_lasting_probe *probe)
{
	LP_EACH(event, &probe->events)
		LP_TRY(remove_event(tracefs, event->sites));
	return NULL;
}
