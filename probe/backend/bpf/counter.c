/* Counting hits by site in a map, with no record for each. */
#include "sites.h"

#include "internal/base/map.h"
#include "internal/probe/bpf.h"

/* The keys that a site's hits may have. */
struct site_keys {
	uint64_t own;
	uint64_t shifted; /* 0 for none */
};

struct lp_bpf_counter {
	struct lp_bpf_map counts;
	LP_VECTOR(struct site_keys) keys;
};

static struct lp_error *find_keys(struct lp_bpf_counter *counter, struct lp_target *target,
				  const struct lp_planned_event *event)
{
	struct lp_placement placement = { .target = target };
	LP_SCOPED(lp_map) taken = { 0 };

	LP_EACH(planned, &event->sites) {
		struct site_keys *keys = LP_PUSH(&counter->keys, { 0 });

		LP_TRY(lp_site_key(&placement, planned->site, &keys->own));
		lp_map_insert(&taken, &keys->own, sizeof(keys->own), NULL);
	}
	LP_EACH(keys, &counter->keys) {
		uint64_t shifted = keys->own + LP_KPROBE_SHIFT;

		if (target->kind != LP_TARGET_FILE && !lp_map_find(&taken, &shifted, sizeof(shifted)))
			keys->shifted = shifted;
	}
	return NULL;
}

static struct lp_error *create_counts(struct lp_bpf_counter *counter)
{
	counter->counts = (struct lp_bpf_map){ BPF_MAP_TYPE_PERCPU_HASH, sizeof(uint64_t), sizeof(uint64_t),
					       .capacity = 2 * counter->keys.count };
	LP_TRY(lp_bpf_map_create(&counter->counts));
	LP_EACH(keys, &counter->keys) {
		LP_TRY(lp_bpf_map_add_counter(&counter->counts, &keys->own));
		if (keys->shifted)
			LP_TRY(lp_bpf_map_add_counter(&counter->counts, &keys->shifted));
	}
	return NULL;
}

struct lp_error *lp_bpf_counter_new(struct lp_target *target, const struct lp_planned_event *event,
				    const struct lp_audience *audience, int perf_fd, struct lp_bpf_counter **ret)
{
	LP_SCOPED(lp_bpf_counter) *counter = LP_NEW(struct lp_bpf_counter);
	LP_SCOPED(lp_bpf_code) code = { 0 };
	struct lp_bpf_place key = lp_bpf_slot(&code, sizeof(uint64_t));

	LP_TRY(find_keys(counter, target, event));
	LP_TRY(create_counts(counter));
	lp_emit_hit_key(target, &code, R1);
	lp_bpf_store(&code, key, R0);
	lp_audience_admit(audience, &code);
	lp_bpf_count(&code, &counter->counts, key);
	lp_bpf_return(&code, 0);
	LP_TRY(lp_bpf_attach_to_event(&code, LP_BPF_ON_PROBE, perf_fd));
	*ret = LP_TAKE(counter);
	return NULL;
}

uint64_t lp_bpf_counter_read(const struct lp_bpf_counter *counter, size_t site_index)
{
	const struct site_keys *keys = &counter->keys.items[site_index];

	return lp_bpf_map_total(&counter->counts, &keys->own) +
	       (keys->shifted ? lp_bpf_map_total(&counter->counts, &keys->shifted) : 0);
}

void lp_bpf_counter_free(struct lp_bpf_counter *counter)
{
	if (!counter)
		return;
	lp_bpf_map_release(&counter->counts);
	LP_RELEASE(&counter->keys);
	free(counter);
}
