/* The public way to resolve a spec without running it. */
#include "lineprobe/lineprobe.h"

#include "internal/probe/plan.h"

struct resolved_site {
	uint64_t link_address;
	const char *function, *file;
	unsigned int line;
};

/* It copies what it shows, so that it holds no file open. */
struct lp_probe {
	LP_VECTOR(struct resolved_site) sites;
	struct lp_arena arena;
};

struct lp_error *lp_probe_resolve(const struct lp_spec *spec, const char *path, struct lp_probe **ret)
{
	const struct lp_target_request request = { .kind = path ? LP_TARGET_FILE : LP_TARGET_KERNEL, .path = path };
	LP_SCOPED(lp_map) taken = { 0 };
	LP_SCOPED(lp_target) *target = NULL;
	LP_SCOPED(lp_plan) *plan = NULL;

	LP_TRY(lp_target_open(&request, &target));
	LP_TRY(lp_plan_new(target, spec, &(struct lp_plan_options){ .session_group = "lineprobe", .taken = &taken },
			   &plan));

	struct lp_probe *probe = LP_NEW(struct lp_probe);

	LP_EACH(site, &plan->sites) {
		const struct lp_source_frame *frame = &site->frames.items[0];

		LP_PUSH(&probe->sites, { site->link_address, lp_arena_strdup(&probe->arena, frame->function),
					 lp_arena_strdup(&probe->arena, frame->file), frame->line });
	}
	*ret = probe;
	return NULL;
}

void lp_probe_free(struct lp_probe *probe)
{
	if (!probe)
		return;
	LP_RELEASE(&probe->sites);
	lp_arena_release(&probe->arena);
	free(probe);
}

size_t lp_probe_get_site_count(const struct lp_probe *probe)
{
	return probe->sites.count;
}

static struct resolved_site site_at(const struct lp_probe *probe, size_t site)
{
	return site < probe->sites.count ? probe->sites.items[site] : (struct resolved_site){ 0 };
}

uint64_t lp_probe_get_address(const struct lp_probe *probe, size_t site)
{
	return site_at(probe, site).link_address;
}

const char *lp_probe_get_function(const struct lp_probe *probe, size_t site)
{
	return site_at(probe, site).function;
}

const char *lp_probe_get_file(const struct lp_probe *probe, size_t site, unsigned int *line)
{
	if (line)
		*line = site_at(probe, site).line;
	return site_at(probe, site).file;
}
