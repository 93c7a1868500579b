/* Counting hits by site in a map, with no record for each. */
#include "programs.h"

LP_DEFINE_SCOPED_VALUE(lp_bpf_map)

enum { FLAGS_BIT = 62 }; /* of a key */

/* The second key that a site's hits may have, or 0: that of the hits with its flags, or of a kprobe that was moved. */
static uint64_t second_key(const struct lp_installation *installation, const struct lp_program *program,
			   const struct lp_keyed_site *site)
{
	uint64_t shifted = site->key + LP_KPROBE_SHIFT;

	if (installation->target->kind == LP_TARGET_FILE)
		return site->planned->site->flags ? site->key + (1ULL << FLAGS_BIT) : 0;
	return lp_map_find(&program->keys, &shifted, sizeof(shifted)) ? 0 : shifted;
}

/* The map has the flags of each site that has some, and is made for the first. */
static struct lp_error *note_flags(struct lp_bpf_map *branches, const struct lp_program *program,
				   const struct lp_keyed_site *site)
{
	if (!site->planned->site->flags)
		return NULL;
	if (!branches->fd)
		LP_TRY(lp_bpf_map_create(branches, BPF_MAP_TYPE_HASH, sizeof(uint64_t), sizeof(uint32_t),
					 program->sites.count));
	return lp_bpf_map_set(branches, &site->key, &site->planned->site->flags);
}

static void emit_choice_of_edge(struct lp_generator *generator, const struct lp_bpf_map *branches,
				struct lp_bpf_place key)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label done = lp_bpf_label(code);

	lp_bpf_look_up(code, branches, key, done);
	lp_bpf_load(code, R0, (struct lp_bpf_place){ R0, 0, sizeof(uint32_t) });
	lp_emit_flags_test(generator);
	lp_bpf_apply_number(code, LP_BPF_SHIFT_LEFT, R0, FLAGS_BIT);
	lp_bpf_load(code, R1, key);
	lp_bpf_apply(code, LP_BPF_ADD, R0, R1);
	lp_bpf_store(code, key, R0);
	lp_bpf_here(code, done);
}

struct lp_error *lp_counter_load(const struct lp_installation *installation, struct lp_program *program,
				 const struct lp_audience *audience)
{
	LP_SCOPED(lp_generator) generator = { .site = program->sites.items->planned->site,
					      .programs = installation->programs };
	struct lp_bpf_code *code = &generator.code;
	struct lp_bpf_place key = lp_bpf_slot(code, sizeof(uint64_t));
	LP_SCOPED(lp_bpf_map) branches = { 0 };

	LP_TRY(lp_bpf_map_create(&program->counts, BPF_MAP_TYPE_PERCPU_HASH, sizeof(uint64_t), sizeof(uint64_t),
				 2 * program->sites.count));
	LP_EACH(site, &program->sites) {
		uint64_t second = second_key(installation, program, site);

		LP_TRY(lp_bpf_map_add_counter(&program->counts, &site->key));
		if (second)
			LP_TRY(lp_bpf_map_add_counter(&program->counts, &second));
		LP_TRY(note_flags(&branches, program, site));
	}
	lp_generator_start(&generator, installation->target);
	lp_audience_admit(audience, code);
	LP_TRY(lp_emit_hit_key(&generator));
	lp_bpf_store(code, key, R0);
	if (branches.fd)
		emit_choice_of_edge(&generator, &branches, key);
	lp_bpf_count(code, &program->counts, key);
	lp_bpf_return(code, 0);
	return lp_bpf_load_program(code, LP_BPF_ON_PROBE, &program->fds[0]);
}

void lp_counter_read(struct lp_installation *installation, const struct lp_program *program)
{
	LP_EACH(site, &program->sites) {
		const struct lp_installed_event *event = &installation->events.items[site->event_index];
		size_t index = site->planned - event->planned->sites.items;
		uint64_t second = second_key(installation, program, site);

		event->plan->counters[lp_counter_number(index, false)] = lp_bpf_map_total(&program->counts, &site->key);
		if (second)
			event->plan->counters[lp_counter_number(index, true)] =
				lp_bpf_map_total(&program->counts, &second);
	}
}
