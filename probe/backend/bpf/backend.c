/*
 * The back end that runs a generated program at each hit.
 *
 * Its triggers record nothing. They are there because perf carries their breakpoints into a
 * process's children and into no other process. The kernel takes tens of milliseconds over closing each, one at a time,
 * so all the sites of an installation share as few as they can. Where no child is followed, uprobe_multi links take
 * their place: those are made in one call, and close in parallel.
 */
#include "programs.h"

#include "internal/base/system.h"
#include "internal/probe/install.h"
#include "internal/tracefs/features.h"
#include "internal/tracefs/kernel.h"

#include <bpf/btf.h>
#include <errno.h>

enum {
	SITE_INSTRUCTIONS = 20, /* besides those of its terms */
	FETCH_INSTRUCTIONS = 25,
	STRING_INSTRUCTIONS = 60,
	VECTOR_INSTRUCTIONS = 400, /* the verifier goes round their loop */
	GATE_INSTRUCTIONS = 25,
	FLAGS_INSTRUCTIONS = 32,
	ENDING_INSTRUCTIONS = 120, /* of a site that another follows */
};

/* The kernel compares each new site of a trigger with all the others. Beyond so many, closing one more takes less. */
enum { MAX_PLACES = 2500 };

static struct lp_offer offer(const struct lp_plan *plan, const struct lp_plan_options *options)
{
	if (!options->session_group)
		return (struct lp_offer){ .obstacle = "a lasting probe outlives every BPF program" };
	if (!options->may_use_bpf)
		return (struct lp_offer){ .obstacle = "BPF is turned off, or not available" };
	if (lp_plan_has_condition(plan) && options->conditions == LP_CONDITION_IN_FILTER)
		return (struct lp_offer){ .obstacle = "a filter was asked for" };
	if (plan->action == LP_ACTION_COUNT)
		return (struct lp_offer){ .gain = "it counts in the kernel" };
	if (lp_target_is_in_kernel(plan->target)) /* the kernel may skip a kprobe's program, and does not count that */
		return (struct lp_offer){ 0 };
	if (lp_bpf_ring_is_usable(options->with_stacks))
		return (struct lp_offer){ .gain = "its ring is the cheapest way out of the kernel" };
	return (struct lp_offer){ .gain = "its probes share a trigger, and so are removed at once" };
}

static struct lp_error *try_site(struct lp_target *target, const struct lp_site *site, size_t *room)
{
	LP_SCOPED(lp_generator) generator = { .site = site };

	*room = SIZE_MAX;
	if (target->kind == LP_TARGET_MODULE && !lp_kernel_build_id(target->name).size)
		return lp_error_new(LP_UNSUPPORTED, "BPF cannot find the sites of a module that is not loaded");
	LP_TRY(lp_tracefs_backend.try_site(target, site, &(size_t){ 0 }));
	lp_generator_start(&generator, target);
	return lp_emit_site_address(&generator);
}

static struct lp_error *try_fetch(struct lp_target *target, const struct lp_site *site, const struct lp_fetch *fetch,
				  size_t *width)
{
	const char *why_not = lp_term_reads_vectors(fetch->term) ? lp_bpf_why_no_vectors(target, site) : NULL;

	*width = 0;
	if (why_not)
		return lp_error_new(LP_UNAVAILABLE, "%s", why_not);
	if (lp_term_is_comm(fetch->term) && fetch->kind != LP_FETCH_STRING)
		return lp_error_new(LP_UNSUPPORTED, "BPF can fetch $comm only as a string");
	return lp_bpf_try_term(target, site, fetch->term, &(size_t){ 0 });
}

static bool reads_ids(const struct lp_term *term)
{
	return term && (term->kind == LP_TERM_CONTEXT ? term->number == LP_CONTEXT_PID || term->number == LP_CONTEXT_TID
						      : reads_ids(term->a) || reads_ids(term->b) || reads_ids(term->c));
}

static struct lp_error *try_condition(struct lp_target *target, const struct lp_site *site,
				      const struct lp_term *condition)
{
	if (condition->needs_entry)
		return lp_error_new(LP_UNSUPPORTED, "BPF cannot know what a value was when the function was entered");
	LP_TRY(lp_bpf_try_term(target, site, condition, &(size_t){ 0 }));
	if (reads_ids(condition) && !lp_bpf_ring_is_usable(false))
		return lp_error_new(LP_UNSUPPORTED, "BPF cannot number the tasks of nested pid namespaces");
	return NULL;
}

static bool may_miss_pages(const struct lp_target *target)
{
	return !lp_target_is_in_kernel(target) && !lp_bpf_waits_for_pages(target);
}

static size_t instructions_of(struct lp_target *target, const struct lp_site *site, const struct lp_term *term,
			      size_t more)
{
	size_t count = 0;

	if (term)
		lp_error_free(lp_bpf_try_term(target, site, term, &count)); /* planning has tried it */
	return term ? count + more : 0;
}

static size_t instructions_of_site(const struct lp_installed_event *event, const struct lp_planned_site *planned)
{
	struct lp_target *target = event->plan->target;
	const struct lp_site *site = planned->site;
	size_t count = SITE_INSTRUCTIONS + instructions_of(target, site, planned->condition, 0);

	if (event->plan->action == LP_ACTION_COUNT)
		return 0;
	count += site->flags ? FLAGS_INSTRUCTIONS : 0;
	count += lp_site_vector_need(event->planned, planned) ? VECTOR_INSTRUCTIONS : 0;
	count += lp_site_may_switch_for_thread(target, event->planned, planned) ? VECTOR_INSTRUCTIONS : 0;
	for (const struct lp_fetch *it = planned->fetches; it < planned->fetches + event->planned->argument_names.count;
	     it++)
		if (it->kind != LP_FETCH_CHECK)
			count +=
				instructions_of(target, site, it->term,
						it->kind == LP_FETCH_STRING ? STRING_INSTRUCTIONS : FETCH_INSTRUCTIONS);
	for (size_t i = 0; i < event->planned->argument_names.count; i++)
		count += lp_fetch_bytes(&planned->fetches[i]) / sizeof(uint64_t) + 1; /* to clear it */
	if (planned->gate.role)
		count += GATE_INSTRUCTIONS + instructions_of(target, site, planned->gate.frame, SITE_INSTRUCTIONS) +
			 instructions_of(target, site, planned->gate.wanted, 0);
	for (size_t i = 0; i < planned->carry_count; i++)
		count += instructions_of(target, site, planned->carries[i].place, 0) +
			 instructions_of(target, site, planned->carries[i].value, FETCH_INSTRUCTIONS);
	return count;
}

/* The kernel counts the hits that it skips for each kprobe event, so those are not shared between ours. */
static bool may_share(const struct lp_target *target, const struct lp_keyed_site *a, const struct lp_keyed_site *b)
{
	if (target->kind != LP_TARGET_FILE)
		return a->event_index == b->event_index;
	return (a->planned->site->kind == LP_SITE_RETURN) == (b->planned->site->kind == LP_SITE_RETURN);
}

static bool counts(const struct lp_installation *installation)
{
	return installation->events.items->plan->action == LP_ACTION_COUNT;
}

/* Only the ring takes several hits from one run of a program, and a trigger touches pages for only one site. */
static bool may_follow(const struct lp_installation *installation, const struct lp_site *first,
		       const struct lp_site *site)
{
	return installation->programs->ring && installation->target->kind == LP_TARGET_FILE &&
	       lp_bpf_waits_for_pages(installation->target) && first->link_address == site->link_address &&
	       first->other_file == site->other_file && first->mark_semaphore == site->mark_semaphore;
}

/* In or after the last program that has the same key, so that sites on one instruction keep their order. */
static struct lp_program *program_for(const struct lp_installation *installation, const struct lp_keyed_site *site,
				      size_t instructions)
{
	struct lp_programs *programs = installation->programs;
	struct lp_program *found = NULL;

	for (size_t i = programs->all.count; i--;) {
		struct lp_program *program = &programs->all.items[i];
		const struct lp_site *const *first = lp_map_find(&program->keys, &site->key, sizeof(site->key));

		if (!may_share(installation->target, program->sites.items, site))
			continue;
		if (program->instruction_count + instructions + ENDING_INSTRUCTIONS <= LP_MAX_PROGRAM_SIZE &&
		    program->keys.values.count < MAX_PLACES &&
		    (!first || may_follow(installation, *first, site->planned->site)))
			found = program;
		if (first)
			break;
	}
	return found ?: LP_PUSH(&programs->all, { .keys = LP_MAP_OF(const struct lp_site *), .fds = { -1, -1 } });
}

static struct lp_error *share_out_sites(struct lp_installation *installation)
{
	struct lp_placement placement = { .target = installation->target };
	LP_SCOPED_FREE LP_VECTOR(struct lp_keyed_site) sites = { 0 };

	LP_EACH(event, &installation->events)
		LP_EACH(planned, &event->planned->sites)
			LP_PUSH(&sites, { .event_index = event - installation->events.items, .planned = planned });
	/* The order of firing on one instruction. A rank is signed. */
	LP_SORT_BY(site, &sites, site->planned->rank - (uint64_t)INT64_MIN);
	LP_EACH(site, &sites) {
		size_t instructions =
			instructions_of_site(&installation->events.items[site->event_index], site->planned);
		bool is_first;

		LP_TRY(lp_site_key(&placement, site->planned->site, installation->programs->has_file_offsets,
				   &site->key));

		struct lp_program *program = program_for(installation, site, instructions);
		const struct lp_site **first = lp_map_insert(&program->keys, &site->key, sizeof(site->key), &is_first);

		if (is_first)
			*first = site->planned->site;
		LP_PUSH(&program->sites, *site);
		program->instruction_count += instructions + (is_first ? 0 : ENDING_INSTRUCTIONS);
	}
	return NULL;
}

/* One site for each of its breakpoints, of which it has as many as keys. */
static const struct lp_site *place_of(const struct lp_program *program, size_t index)
{
	return *(const struct lp_site **)program->keys.values.items[index];
}

static bool may_switch(const struct lp_installation *installation, const struct lp_keyed_site *site)
{
	const struct lp_planned_event *event = installation->events.items[site->event_index].planned;

	return lp_site_vector_need(event, site->planned) ||
	       lp_site_may_switch_for_thread(installation->target, event, site->planned);
}

static struct lp_error *add_trigger(struct lp_installation *installation, const struct lp_program *program,
				    struct lp_backend_host *host)
{
	const struct lp_installed_event *first = &installation->events.items[program->sites.items->event_index];
	size_t count = program->keys.values.count;
	struct lp_planned_site *sites = LP_ARENA_ARRAY(&installation->arena, struct lp_planned_site, count);
	struct lp_planned_event bare = { .group = first->planned->group,
					 .name = lp_arena_format(&installation->arena, "bpf__%u", host->serial++),
					 .sites = { sites, count, 0 } };
	struct lp_recorded_event idle = first->wanted;
	struct lp_trigger *trigger;

	for (size_t i = 0; i < count; i++)
		sites[i].site = place_of(program, i);
	if (!counts(installation))
		lp_add_touches(installation, program, &bare);
	idle.attr.enable_on_exec = false; /* it is never enabled: the programs run whenever its breakpoints are hit */
	LP_TRY(lp_trigger_define(installation, &bare, idle, host, &trigger));
	trigger->event = first->planned;
	if (!counts(installation) && !installation->programs->ring)
		trigger->holders[1] = lp_trigger_add_holder(trigger, host->recorder);
	return NULL;
}

/* A program can write only to an event of the whole CPU, and gives a sample no period. */
static void add_output(struct lp_installed_event *event, uint32_t type_id, bool uses_perf, struct lp_recorder *recorder)
{
	struct lp_recorded_event output = event->wanted;

	output.is_cpu_wide = true;
	output.source = uses_perf ? LP_FROM_BPF_OUTPUT : LP_FROM_BPF_RING;
	output.attr.config = type_id;
	output.attr.enable_on_exec = false;
	output.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	event->recorded = lp_recorder_add_event(recorder, &output);
}

static bool can_use_links(const struct lp_installation *installation, const struct lp_backend_host *host)
{
	if (LP_ANY(event, &installation->events, LP_ANY(planned, &event->planned->sites, planned->site->other_place)))
		return false;
	return host->fixed_scope.count && installation->target->kind == LP_TARGET_FILE &&
	       (counts(installation) || installation->programs->ring) && lp_kernel_has(LP_KERNEL_UPROBE_LINKS);
}

/* They are of use only if the kernel's BTF shows a program the way to them. */
static void choose_file_offsets(struct lp_installation *installation)
{
	LP_SCOPED(lp_generator) generator = { .programs = installation->programs };

	installation->programs->has_file_offsets = true;

	LP_SCOPED(lp_error) *err = lp_emit_hit_key(&generator);

	installation->programs->has_file_offsets = !err;
}

static struct lp_error *attach_by_links(struct lp_installation *installation, const struct lp_program *program,
					const struct lp_pids *scope)
{
	struct lp_binary *binary = installation->target->binary;
	size_t count = program->keys.values.count;
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", lp_binary_fd(binary));
	uint64_t *offsets = LP_ARENA_ARRAY(&installation->arena, uint64_t, 2 * count), *semaphores = offsets + count;
	struct lp_uprobe_links links = { path, offsets, semaphores, count,
					 place_of(program, 0)->kind == LP_SITE_RETURN };

	for (size_t i = 0; i < count; i++) { /* planning has found each in the file */
		const struct lp_site *site = place_of(program, i);

		lp_binary_file_offset(binary, site->link_address, &offsets[i]);
		if (site->mark_semaphore)
			lp_binary_file_offset(binary, site->mark_semaphore, &semaphores[i]);
	}
	LP_EACH(pid, scope) {
		int fd = lp_uprobe_link_create(program->fds[0], &links, *pid);

		if (fd >= 0)
			LP_PUSH(&installation->links, fd);
		else if (errno != ESRCH)
			return lp_error_system(errno, "cannot place the probes");
	}
	return NULL;
}

/* A payload starts with its event's id, in 16 bits. Ours keep away from the part of those that the kernel is using. */
static uint32_t new_type_id(const struct lp_installation *installation, struct lp_backend_host *host)
{
	enum { QUARTER = 1 << 14 };

	return (!installation->triggers.count || installation->triggers.items->id < 2 * QUARTER ? 3 * QUARTER
												: QUARTER) +
	       host->serial++ % QUARTER;
}

static struct lp_error *install(struct lp_installation *installation, struct lp_backend_host *host)
{
	struct lp_programs *programs = installation->programs = LP_ARENA_NEW(&installation->arena, struct lp_programs);

	programs->payloads = LP_ARENA_ARRAY(&installation->arena, struct lp_payload, installation->events.count);
	if (!counts(installation) &&
	    lp_bpf_ring_is_usable(installation->events.items->wanted.attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		LP_TRY(lp_recorder_bpf_ring(host->recorder, &programs->ring));
	programs->uses_links = can_use_links(installation, host);
	if (!programs->uses_links && lp_needs_file_offsets(installation) && lp_kernel_has(LP_KERNEL_BTF))
		choose_file_offsets(installation);
	LP_TRY(share_out_sites(installation));
	/* Probes on one instruction fire newest first. */
	for (size_t i = programs->uses_links ? 0 : programs->all.count; i--;)
		LP_TRY(add_trigger(installation, &programs->all.items[i], host));
	LP_EACH(event, &installation->events) {
		struct lp_payload *payload = &programs->payloads[event - installation->events.items];

		*payload = lp_payload_of(event->planned, new_type_id(installation, host), &installation->arena);
		event->format = payload->format;
		add_output(event, payload->type_id, !counts(installation) && !programs->ring, host->recorder);
	}
	return NULL;
}

/* The index is that of its trigger. */
static struct lp_error *attach_program(struct lp_installation *installation, size_t index,
				       const struct lp_backend_host *host)
{
	struct lp_programs *programs = installation->programs;
	struct lp_program *program = &programs->all.items[programs->all.count - 1 - index];

	LP_TRY((counts(installation) ? lp_counter_load : lp_hit_program_load)(installation, program, host->audience));
	if (programs->uses_links)
		return attach_by_links(installation, program, &host->fixed_scope);
	for (size_t i = 0; i < LP_COUNT(program->fds) && program->fds[i] >= 0; i++)
		LP_TRY(lp_bpf_attach(program->fds[i], installation->triggers.items[index].holders[i]->fds.items[0]));
	return NULL;
}

static struct lp_error *attach(struct lp_installation *installation, const struct lp_backend_host *host)
{
	struct lp_programs *programs = installation->programs;

	if (!counts(installation))
		LP_TRY(lp_hit_maps_create(installation, host));
	if (!counts(installation) &&
	    LP_ANY(program, &programs->all, LP_ANY(site, &program->sites, may_switch(installation, site))))
		LP_TRY(lp_vector_reader_new(lp_host_processor().vector_store, host->cpus->items, host->cpus->count,
					    &programs->vectors));
	for (size_t i = 0; i < programs->all.count; i++)
		LP_TRY(lp_error_hint(attach_program(installation, i, host), "--no-bpf does without it"));
	btf__free(LP_TAKE(programs->btf));
	return NULL;
}

static uint64_t time_spent_ns(const struct lp_installation *installation)
{
	const struct lp_bpf_map *spent = &installation->programs->spent;

	return spent->fd ? lp_bpf_map_total(spent, &(uint32_t){ 0 }) : 0;
}

static void finish(struct lp_installation *installation)
{
	struct lp_programs *programs = installation->programs;

	if (programs->omitted.fd)
		lp_hit_omissions_read(installation);
	LP_EACH(program, &programs->all) {
		if (program->counts.fd)
			lp_counter_read(installation, program);
		for (size_t i = 0; i < LP_COUNT(program->fds); i++)
			lp_close_if_open(program->fds[i]);
		lp_bpf_map_release(&program->counts);
		lp_map_release(&program->keys);
		LP_RELEASE(&program->sites);
	}
	LP_RELEASE(&programs->all);
	btf__free(LP_TAKE(programs->btf));
	lp_bpf_map_release(&programs->outputs);
	lp_bpf_map_release(&programs->drafts);
	lp_bpf_map_release(&programs->handed_over);
	lp_bpf_map_release(&programs->omitted);
	lp_bpf_map_release(&programs->spent);
	lp_bpf_map_release(&programs->carried);
	lp_vector_reader_free(LP_TAKE(programs->vectors));
	lp_bpf_map_release(&programs->gates);
}

const struct lp_backend lp_bpf_backend = {
	.name = "BPF",
	.runs_programs = true,
	.offer = offer,
	.try_site = try_site,
	.try_fetch = try_fetch,
	.try_condition = try_condition,
	.may_miss_pages = may_miss_pages,
	.install = install,
	.attach = attach,
	.time_spent_ns = time_spent_ns,
	.finish = finish,
};
