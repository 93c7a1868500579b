/* Counting hits by site in a map, with no record for each. */
#include "programs.h"

/* The second key that a site's hits may have, or 0. */
static uint64_t shifted_key(const struct lp_installation *installation, const struct lp_program *program, uint64_t key)
{
	key += LP_KPROBE_SHIFT;
	return installation->target->kind == LP_TARGET_FILE || lp_map_find(&program->keys, &key, sizeof(key)) ? 0 : key;
}

struct lp_error *lp_counter_attach(const struct lp_installation *installation, struct lp_program *program,
				   const struct lp_audience *audience)
{
	LP_SCOPED(lp_generator) generator = { .site = program->sites.items->planned->site };
	struct lp_bpf_code *code = &generator.code;
	struct lp_bpf_place key = lp_bpf_slot(code, sizeof(uint64_t));

	program->counts = (struct lp_bpf_map){ BPF_MAP_TYPE_PERCPU_HASH, sizeof(uint64_t), sizeof(uint64_t),
					       .capacity = 2 * program->sites.count };
	LP_TRY(lp_bpf_map_create(&program->counts));
	LP_EACH(site, &program->sites) {
		uint64_t shifted = shifted_key(installation, program, site->key);

		LP_TRY(lp_bpf_map_add_counter(&program->counts, &site->key));
		if (shifted)
			LP_TRY(lp_bpf_map_add_counter(&program->counts, &shifted));
	}
	lp_generator_start(&generator, installation->target);
	lp_audience_admit(audience, code);
	LP_TRY(lp_emit_hit_key(&generator));
	lp_bpf_store(code, key, R0);
	lp_bpf_count(code, &program->counts, key);
	lp_bpf_return(code, 0);
	return lp_bpf_attach(code, LP_BPF_ON_PROBE, program->hooks[0]);
}

void lp_counter_read(struct lp_installation *installation, const struct lp_program *program)
{
	LP_EACH(site, &program->sites) {
		struct lp_installed_event *event = &installation->events.items[site->event_index];
		uint64_t shifted = shifted_key(installation, program, site->key);

		if (!event->site_counts)
			event->site_counts =
				LP_ARENA_ARRAY(&installation->arena, uint64_t, event->planned->sites.count);
		event->site_counts[site->planned - event->planned->sites.items] =
			lp_bpf_map_total(&program->counts, &site->key) +
			(shifted ? lp_bpf_map_total(&program->counts, &shifted) : 0);
	}
}
