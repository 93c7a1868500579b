/* The frame of a generated program: one stretch of code for each site. */
#include "generator.h"

#include "internal/probe/bpf.h"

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

static bool uses_load_address(const struct lp_term *term)
{
	return term && (term->kind == LP_TERM_ADDRESS || uses_load_address(term->a) || uses_load_address(term->b) ||
			uses_load_address(term->c));
}

static bool have_one_condition(const struct keyed_site *sites, size_t count)
{
	const struct lp_term *first = sites->planned->condition;

	for (size_t i = 1; i < count; i++)
		if (uses_load_address(first) || !lp_term_equal(first, sites[i].planned->condition))
			return false;
	return true;
}

static int by_key_downwards(const void *a, const void *b)
{
	return LP_COMPARE(((const struct keyed_site *)b)->key, ((const struct keyed_site *)a)->key);
}

struct lp_error *lp_emit_sites(struct lp_generator *generator, const struct lp_planned_event *event,
			       lp_site_writer *write)
{
	struct lp_bpf_code *code = &generator->code;
	size_t count = event->sites.count;
	struct keyed_site *sites = LP_ARENA_ARRAY(&generator->arena, struct keyed_site, count);

	for (size_t i = 0; i < count; i++) {
		sites[i].planned = &event->sites.items[i];
		if (count > 1)
			LP_TRY(lp_site_key(&generator->placement, sites[i].planned->site, &sites[i].key));
	}
	lp_sort(sites, count, sizeof(*sites), by_key_downwards);

	/* A hit goes to the highest key that is not above its own, which allows for a kprobe that the kernel moved. */
	lp_emit_hit_key(generator->target, code, CONTEXT);
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct lp_bpf_label lower = lp_bpf_label(code);
		unsigned int stack_size = code->stack_size;

		while (end < count && sites[end].key == sites[first].key)
			end++;
		if (end < count) {
			lp_bpf_set(code, R1, sites[first].key);
			lp_bpf_jump_if(code, R0, LP_BPF_BELOW, R1, lower);
		}
		generator->site = sites[first].planned->site;
		if (have_one_condition(&sites[first], end - first))
			LP_TRY(write(generator, sites[first].planned));
		else
			lp_bpf_return(code, 1);
		code->stack_size = stack_size;
		lp_bpf_here(code, lower);
	}
	return NULL;
}

struct lp_error *lp_emit_condition(struct lp_generator *generator, const struct lp_planned_site *site)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label holds = lp_bpf_label(code), failed = lp_bpf_label(code);

	if (!site->condition)
		return NULL;
	LP_TRY(lp_emit_term(generator, site->condition, failed));
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, holds);
	lp_bpf_here(code, failed);
	lp_bpf_return(code, 0);
	lp_bpf_here(code, holds);
	return NULL;
}

static struct lp_error *write_sieve(struct lp_generator *generator, const struct lp_planned_site *site)
{
	LP_TRY(lp_emit_condition(generator, site));
	lp_bpf_return(&generator->code, 1);
	return NULL;
}

struct lp_error *lp_bpf_attach_condition(struct lp_target *target, const struct lp_planned_event *event, int perf_fd)
{
	LP_SCOPED(lp_generator) generator = { 0 };

	lp_generator_start(&generator, target);
	LP_TRY(lp_emit_sites(&generator, event, write_sieve));
	return lp_generator_attach(&generator, perf_fd);
}
