/* The frame of a generated program: one stretch of code for each site. */
#include "generator.h"

#include "internal/probe/bpf.h"
#include "internal/tracefs/kernel.h"

struct keyed_site {
	uint64_t key;
	const struct lp_planned_site *planned;
};

void lp_generator_start(struct lp_generator *generator, struct lp_target *target)
{
	generator->target = generator->placement.target = target;
	generator->step = lp_bpf_label(&generator->code);
	lp_bpf_apply(&generator->code, LP_BPF_MOVE, CONTEXT, R1);
}

struct lp_error *lp_generator_attach(struct lp_generator *generator, int perf_fd)
{
	bool is_uprobe = generator->target->kind == LP_TARGET_FILE;

	LP_TRY(lp_finish_string_matches(generator));
	return lp_bpf_attach_to_event(&generator->code, is_uprobe ? LP_BPF_ON_UPROBE_SLEEPING : LP_BPF_ON_PROBE,
				      perf_fd);
}

void lp_generator_release(struct lp_generator *generator)
{
	lp_bpf_code_release(&generator->code);
	lp_bpf_map_release(&generator->transitions);
	LP_RELEASE(&generator->patterns);
	LP_RELEASE(&generator->automaton);
	lp_arena_release(&generator->arena);
}

static int by_key(const void *a, const void *b)
{
	return LP_COMPARE(((const struct keyed_site *)a)->key, ((const struct keyed_site *)b)->key);
}

/* A hit goes to the highest key that is not above its own, in R0, which allows for a kprobe that the kernel moved. */
static struct lp_error *emit_search(struct lp_generator *generator, const struct keyed_site *sites, size_t count,
				    lp_site_writer *write)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label lower = lp_bpf_label(code);
	unsigned int stack_size = code->stack_size;
	size_t half = count / 2;

	if (!half) {
		generator->site = sites->planned->site;
		LP_TRY(write(generator, sites->planned));
		code->stack_size = stack_size;
		return NULL;
	}
	lp_bpf_set(code, R1, sites[half].key);
	lp_bpf_jump_if(code, R0, LP_BPF_BELOW, R1, lower);
	LP_TRY(emit_search(generator, sites + half, count - half, write));
	lp_bpf_here(code, lower);
	return emit_search(generator, sites, half, write);
}

struct lp_error *lp_emit_sites(struct lp_generator *generator, const struct lp_planned_event *event,
			       lp_site_writer *write)
{
	size_t count = event->sites.count;
	struct keyed_site *sites = LP_ARENA_ARRAY(&generator->arena, struct keyed_site, count);

	for (size_t i = 0; i < count; i++) {
		sites[i].planned = &event->sites.items[i];
		if (count > 1)
			LP_TRY(lp_site_key(&generator->placement, sites[i].planned->site, &sites[i].key));
	}
	lp_sort(sites, count, sizeof(*sites), by_key);
	lp_emit_hit_key(generator->target, &generator->code, CONTEXT);
	return emit_search(generator, sites, count, write);
}

struct lp_error *lp_bpf_try_term(struct lp_target *target, const struct lp_site *site, const struct lp_term *term,
				 size_t *cost)
{
	enum { SLOTS_OF_THE_REST = 96 };
	LP_SCOPED(lp_generator) generator = { .site = site, .is_trial = true, .code.stack_size = SLOTS_OF_THE_REST };

	lp_generator_start(&generator, target);
	if (!lp_term_is_comm(term))
		LP_TRY(lp_emit_term(&generator, term, lp_bpf_label(&generator.code)));
	*cost = generator.code.instructions.count;
	if (generator.code.is_too_large || *cost > LP_BPF_PROGRAM_COST / 2)
		return lp_error_new(LP_LIMIT, "the BPF program would be too large");
	return NULL;
}

struct lp_error *lp_bpf_try_site(struct lp_target *target, const struct lp_site *site)
{
	LP_SCOPED(lp_generator) generator = { .site = site, .is_trial = true };

	if (target->kind == LP_TARGET_MODULE && !lp_kernel_build_id(target->name).size)
		return lp_error_new(LP_UNSUPPORTED, "BPF cannot find the sites of a module that is not loaded");
	lp_generator_start(&generator, target);
	return lp_emit_site_address(&generator);
}
