/* A hit's stack, from its callchain, from its stack dump, or from both. */
#include "../replay/worker.h"

#include "internal/dwarf/recipe.h"

enum { MAX_CACHED_ENTRIES = 1 << 19 };

struct chain_reader {
	struct lp_worker *worker;
	const struct lp_space *space;
	uint8_t cpu_mode;
	enum lp_address_kind next_kind;
	bool ends_in_marker, was_unwound;
	size_t address_count, user_address_count;
};

static uint8_t mode_of_marker(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
	case LP_CONTEXT_USER_DEFERRED:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_GUEST:
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_HYPERVISOR;
	}
}

static inline void add_entry(struct chain_reader *reader, uint64_t runtime_address, enum lp_address_kind kind)
{
	struct lp_worker *worker = reader->worker;

	LP_PUSH(&worker->stack_entries,
		{ lp_worker_resolve(worker, reader->space, runtime_address, kind), runtime_address });
}

/* A chain starts where the hit is, which the stack has already; but a return probe fires in the caller. */
static void add_first_address(struct chain_reader *reader, uint64_t runtime_address)
{
	const struct lp_worker *worker = reader->worker;
	const struct lp_payload_layout *layout = worker->layout;

	if (reader->cpu_mode != worker->hit.cpu_mode)
		add_entry(reader, runtime_address, LP_ADDRESS_CODE);
	else if (worker->hit.site ? lp_site_kind_is_in_caller(worker->hit.site->kind) : worker->hit.is_return)
		add_entry(reader,
			  lp_payload_number(layout, layout->probe_return_ip, worker->sample.raw) ?: runtime_address,
			  LP_ADDRESS_RETURN);
}

static void add_skipped_caller(struct chain_reader *reader, uint64_t runtime_return)
{
	const struct lp_worker *worker = reader->worker;
	const struct lp_location *callee = worker->stack_entries.items[worker->stack_entries.count - 1].location;
	uint64_t skipped = lp_skipped_caller(callee, lp_space_find(reader->space, runtime_return), runtime_return);

	if (skipped)
		add_entry(reader, skipped, LP_ADDRESS_RETURN);
}

static uint64_t unsaved_return(struct lp_worker *worker)
{
	const struct lp_catalog_site *site = worker->hit.site;

	return site && site->recipes->unsaved_return
		       ? lp_raw_hit_number(&worker->raw_hit, site->recipes->unsaved_return, &worker->arena)
		       : 0;
}

static void add_chain(struct chain_reader *reader, struct lp_words chain)
{
	for (size_t i = 0; i < chain.count; i++) {
		uint64_t word = lp_word(chain, i);

		reader->ends_in_marker = word >= PERF_CONTEXT_MAX;
		if (reader->ends_in_marker) {
			reader->cpu_mode = mode_of_marker(word);
			reader->space = lp_worker_space(reader->worker, reader->cpu_mode);
			reader->next_kind = LP_ADDRESS_CODE;
			continue;
		}
		if (reader->cpu_mode == PERF_RECORD_MISC_USER && ++reader->user_address_count == 2 &&
		    reader->next_kind == LP_ADDRESS_RETURN && !reader->was_unwound)
			add_skipped_caller(reader, word);
		uint64_t caller = reader->address_count == 1 ? unsaved_return(reader->worker) : 0;

		if (caller && caller != word && reader->cpu_mode == PERF_RECORD_MISC_KERNEL)
			add_entry(reader, caller, LP_ADDRESS_RETURN);
		if (reader->address_count++)
			add_entry(reader, word, reader->next_kind);
		else
			add_first_address(reader, word);
		reader->next_kind = LP_ADDRESS_RETURN;
	}
}

struct lp_stack_dump lp_sample_stack_dump(const struct lp_input *input, const struct lp_sample *sample)
{
	bool is_readable = sample->register_abi == PERF_SAMPLE_REGS_ABI_64 && !input->header->swap;

	return (struct lp_stack_dump){
		.arch = is_readable ? input->arch : NULL,
		.register_mask = sample->register_mask,
		.registers = { sample->registers.data, sample->registers.count * sizeof(uint64_t) },
		.stack = sample->stack,
	};
}

static void add_unwound(struct chain_reader *reader)
{
	struct lp_worker *worker = reader->worker;
	struct lp_stack_dump dump = lp_sample_stack_dump(worker->delivery->input, &worker->sample);

	if (!dump.arch) {
		reader->ends_in_marker = true;
		return;
	}
	dump.pending_returns = worker->delivery->pending_returns;
	reader->was_unwound = true;
	worker->unwound.count = 0;
	lp_unwind(worker->resolver, lp_worker_space(worker, PERF_RECORD_MISC_USER), &dump, &worker->unwound);
	add_chain(reader, (struct lp_words){ (const uint8_t *)worker->unwound.items, worker->unwound.count, false });
}

static struct lp_words deferred_callchain(const struct lp_worker *worker)
{
	const struct lp_capture *capture = worker->delivery->input->capture;

	return worker->sample.deferred_cookie && capture ? lp_capture_deferred_callchain(capture, &worker->sample)
							 : (struct lp_words){ 0 };
}

static struct lp_stack read_stack(struct lp_worker *worker)
{
	const struct lp_sample *sample = &worker->sample;
	struct lp_hit *hit = &worker->hit;
	const struct perf_event_attr *attr = &worker->delivery->input->header->events.items[sample->origin.event].attr;
	struct chain_reader reader = { worker, lp_worker_space(worker, hit->cpu_mode), .cpu_mode = hit->cpu_mode,
				       .was_unwound = attr->sample_max_stack == LP_UNWOUND_MAX_STACK };

	worker->stack_entries.count = 0;
	LP_PUSH(&worker->stack_entries, { lp_hit_location(hit), worker->runtime_probed_address });
	add_chain(&reader, sample->callchain);
	add_chain(&reader, deferred_callchain(worker));
	bool is_full = reader.address_count == (size_t)(attr->sample_max_stack ?: LP_KERNEL_MAX_STACK);

	if (sample->register_abi && attr->sample_type & PERF_SAMPLE_STACK_USER && !reader.user_address_count)
		add_unwound(&reader);
	return (struct lp_stack){
		.entries = worker->stack_entries.items,
		.count = worker->stack_entries.count,
		.was_recorded = attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER),
		.is_cut = reader.ends_in_marker || is_full,
	};
}

struct cached_stack {
	struct lp_stack stack;
	struct lp_stack_memo memo;
	uint64_t since; /* its mappings were there by then */
	bool has_unmapped;
};

/* With the callchain, all that a stack depends on. */
struct stack_key {
	uint64_t user_version, kernel_version, runtime_address, runtime_return, cpu_mode;
	const struct lp_payload_layout *layout;
	const struct lp_catalog_site *site;
	const struct lp_event *event;
};

void lp_worker_forget_stacks(struct lp_worker *worker)
{
	lp_map_release(&worker->stacks);
	worker->stacks = LP_MAP_OF(struct cached_stack);
	worker->cached_entry_count = 0;
}

static struct cached_stack *find_cached(struct lp_worker *worker)
{
	const struct lp_sample *sample = &worker->sample;
	const struct lp_payload_layout *layout = worker->layout;
	uint8_t cpu_mode = worker->hit.cpu_mode;
	size_t chain_size = sample->callchain.count * sizeof(uint64_t);
	struct lp_words deferred = deferred_callchain(worker);
	size_t deferred_size = deferred.count * sizeof(uint64_t);

	if (worker->cached_entry_count > MAX_CACHED_ENTRIES)
		lp_worker_forget_stacks(worker);
	LP_RESERVE(&worker->stack_key, sizeof(struct stack_key) + chain_size + deferred_size);
	struct stack_key *key = (struct stack_key *)worker->stack_key.items;

	*key = (struct stack_key){
		.user_version = lp_worker_space(worker, PERF_RECORD_MISC_USER)->version,
		.kernel_version = cpu_mode == PERF_RECORD_MISC_KERNEL ? lp_worker_space(worker, cpu_mode)->version : 0,
		.runtime_address = worker->runtime_probed_address,
		.runtime_return =
			lp_payload_number(layout, layout->probe_return_ip, sample->raw) ?: unsaved_return(worker),
		.cpu_mode = cpu_mode,
		.layout = layout,
		.site = worker->hit.site,
		.event = worker->hit.event,
	};
	memcpy(key + 1, sample->callchain.data, chain_size);
	if (deferred_size)
		memcpy((char *)(key + 1) + chain_size, deferred.data, deferred_size);
	return lp_map_insert(&worker->stacks, key, sizeof(*key) + chain_size + deferred_size, NULL);
}

/* Within a version of an address space, the only change is that a free address gets a mapping. */
static bool still_holds(struct lp_worker *worker, const struct cached_stack *cached)
{
	if (!cached->stack.count || worker->moment < cached->since)
		return false;
	for (size_t i = 0; cached->has_unmapped && i < cached->stack.count; i++) {
		const struct lp_stack_entry *entry = &cached->stack.entries[i];

		if (!entry->location->dso &&
		    (lp_space_find(lp_worker_space(worker, PERF_RECORD_MISC_USER), entry->runtime_address) ||
		     lp_space_find(lp_worker_space(worker, worker->hit.cpu_mode), entry->runtime_address)))
			return false;
	}
	return true;
}

static void fill_cached(struct lp_worker *worker, struct cached_stack *cached)
{
	struct lp_stack stack = read_stack(worker);
	struct lp_arena *arena = &worker->stacks.arena;

	*cached = (struct cached_stack){ stack, { .arena = arena }, .since = worker->moment };
	cached->stack.entries = lp_arena_copy(arena, stack.entries, stack.count * sizeof(*stack.entries));
	cached->stack.memo = &cached->memo;
	for (size_t i = 0; i < stack.count; i++)
		cached->has_unmapped |= !stack.entries[i].location->dso;
	worker->cached_entry_count += stack.count + sizeof(struct stack_key) / sizeof(uint64_t);
}

struct lp_stack lp_hit_stack(struct lp_hit *hit)
{
	struct lp_worker *worker = lp_worker_of(hit);
	bool is_host = hit->cpu_mode == PERF_RECORD_MISC_USER || hit->cpu_mode == PERF_RECORD_MISC_KERNEL;

	if (worker->stack.count)
		return worker->stack;
	if (!is_host || !worker->sample.callchain.count || worker->sample.register_abi)
		return worker->stack = read_stack(worker);
	struct cached_stack *cached = find_cached(worker);

	if (!still_holds(worker, cached))
		fill_cached(worker, cached);
	worker->location = cached->stack.entries[0].location;
	return worker->stack = cached->stack;
}
