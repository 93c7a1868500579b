/* From a sample to a hit: who, where, and with which values. */
#include "worker.h"

#include "internal/report/spans.h"

struct lp_worker *lp_worker_new(struct lp_analysis *analysis, unsigned int index)
{
	struct lp_worker *worker = LP_NEW(struct lp_worker);

	worker->analysis = analysis;
	worker->index = index;
	worker->resolver = lp_location_cache_new(analysis->symbolizer);
	worker->unnamed_threads = LP_MAP_OF(const char *);
	lp_worker_forget_stacks(worker);
	return worker;
}

void lp_worker_free(struct lp_worker *worker)
{
	lp_location_cache_free(worker->resolver);
	lp_arena_release(&worker->arena);
	lp_map_release(&worker->unnamed_threads);
	LP_RELEASE(&worker->stack_entries);
	LP_RELEASE(&worker->unwound);
	lp_map_release(&worker->stacks);
	LP_RELEASE(&worker->stack_key);
	free(worker);
}

/* As perf does, a thread that no record named goes by its tid. */
static const char *make_up_comm(struct lp_worker *worker, int32_t tid)
{
	const char **comm = lp_map_insert(&worker->unnamed_threads, &tid, sizeof(tid), NULL);

	if (!*comm) {
		LP_SCOPED_FREE char *name = tid ? lp_format(":%d", tid) : lp_strdup("swapper");

		pthread_mutex_lock(&worker->analysis->names_lock);
		*comm = lp_map_intern(&worker->analysis->names, name);
		pthread_mutex_unlock(&worker->analysis->names_lock);
	}
	return *comm;
}

static const struct lp_cached_thread *find_thread(struct lp_worker *worker, const struct lp_input *input)
{
	const struct lp_origin *origin = &worker->sample.origin;
	struct lp_cached_thread *thread = &worker->threads[(uint32_t)origin->tid % LP_CACHED_THREADS];

	if (thread->input != input || thread->tid != origin->tid || thread->pid != origin->pid ||
	    worker->moment < thread->calm.from || worker->moment >= thread->calm.until) {
		thread->input = input;
		thread->pid = origin->pid;
		thread->tid = origin->tid;
		thread->calm = lp_input_calm_around(input, worker->moment);
		thread->comm = lp_timeline_comm(input->timeline, origin->tid, worker->moment)
				       ?: make_up_comm(worker, origin->tid);
		thread->known_spaces = 0;
	}
	return worker->thread = thread;
}

static const char *function_at(const struct lp_raw_hit *hit, uint64_t runtime_address, bool is_return)
{
	struct lp_worker *worker = (struct lp_worker *)((char *)hit - offsetof(struct lp_worker, raw_hit));
	const struct lp_location *location =
		lp_worker_resolve_anywhere(worker, runtime_address, is_return ? LP_ADDRESS_RETURN : LP_ADDRESS_CODE);

	if (is_return)
		return location->frames[0].function ? location->frames[0].function->name : NULL;
	return location->symbol && !location->symbol_offset ? location->symbol->name : NULL;
}

static void find_site(struct lp_worker *worker)
{
	const struct lp_payload_layout *layout = worker->layout;

	if (layout->catalog_event) {
		worker->raw_hit = lp_payload_raw_hit(layout, &worker->sample, &worker->arena);
		worker->raw_hit.function_at = function_at;
		worker->raw_hit.entry = worker->delivery->entry;
		worker->hit.site = lp_raw_hit_site(&worker->raw_hit);
	}
	worker->hit.is_return =
		worker->hit.site ? lp_site_kind_is_return(worker->hit.site->kind) : layout->probe_function != NULL;
	worker->runtime_probed_address = lp_payload_probed_address(layout, &worker->sample);
	/* A kprobe's sample may have the address after its breakpoint. */
	if (layout->probe_ip)
		worker->hit.runtime_ip = worker->runtime_probed_address;
}

struct lp_error *lp_worker_deliver(struct lp_worker *worker, const struct lp_delivery *delivery,
				   struct lp_visitor *visitor)
{
	const struct lp_input *input = delivery->input;
	const struct lp_sample *sample = &worker->sample;
	const struct lp_origin *origin = &sample->origin;

	if (!lp_parse_sample(input->parser, &delivery->record, &worker->sample))
		return NULL;
	const struct lp_event *event = input->events[delivery->member_period ? delivery->member : origin->event].event;

	if (!event)
		return NULL;
	worker->moment = input->has_times ? origin->time : delivery->position;
	worker->hit = (struct lp_hit){
		.event = event,
		.time = origin->time,
		.period = delivery->member_period ?: sample->period,
		.weight = sample->weight,
		.data_source = sample->data_source,
		.runtime_ip = sample->runtime_ip,
		.runtime_data_address = sample->runtime_data_address,
		.pid = origin->pid,
		.tid = origin->tid,
		.cpu = origin->cpu,
		.comm = find_thread(worker, input)->comm,
		.host = input->host,
		.site = NULL, /* with every member named, the compiler does not clear the whole first */
		.call = delivery->call,
		.is_return = false,
		.cpu_mode = origin->cpu_mode,
	};
	worker->delivery = delivery;
	worker->layout = &input->payloads->layouts[origin->event];
	worker->location = NULL;
	worker->stack.count = 0;
	worker->fields.kind = LP_VALUE_UNAVAILABLE;
	lp_arena_reset(&worker->arena);
	find_site(worker);
	if (!lp_filter_passes(worker->analysis->filter, &worker->hit))
		return NULL;
	return visitor->visit(visitor, &worker->hit, worker->index);
}

const struct lp_space *lp_worker_space(struct lp_worker *worker, uint8_t cpu_mode)
{
	const struct lp_input *input = worker->delivery->input;
	struct lp_cached_thread *thread = worker->thread;
	struct lp_space *space = &thread->spaces[cpu_mode];

	if (!(thread->known_spaces >> cpu_mode & 1)) {
		*space = lp_timeline_space(input->timeline, worker->hit.pid, cpu_mode, worker->moment);
		space->version |= (uint64_t)input->index << 48; /* each timeline numbers its own */
		thread->known_spaces |= 1U << cpu_mode;
	}
	space->time = worker->moment;
	return space;
}

const struct lp_location *lp_worker_resolve_slowly(struct lp_worker *worker, const struct lp_space *space,
						   uint64_t runtime_address, enum lp_address_kind kind,
						   struct lp_cached_address *cached)
{
	const struct lp_mapping *mapping = lp_space_find(space, runtime_address);
	const struct lp_location *location = lp_resolve_address(worker->resolver, mapping, runtime_address, kind);

	if (mapping)
		*cached = (struct lp_cached_address){ runtime_address, lp_address_tag(space, kind), space->time,
						      location };
	return location;
}

const struct lp_location *lp_hit_location(struct lp_hit *hit)
{
	struct lp_worker *worker = lp_worker_of(hit);

	if (worker->location)
		return worker->location;
	const struct lp_space *space = lp_worker_space(worker, hit->cpu_mode);
	uint64_t runtime_address = worker->runtime_probed_address;

	if (worker->hit.site)
		worker->location = lp_resolve_site(worker->resolver, lp_space_find(space, runtime_address),
						   runtime_address, worker->raw_hit.event->probe, worker->hit.site);
	else
		worker->location = lp_worker_resolve(worker, space, runtime_address, LP_ADDRESS_CODE);
	return worker->location;
}

const struct lp_location *lp_worker_resolve_anywhere(struct lp_worker *worker, uint64_t runtime_address,
						     enum lp_address_kind kind)
{
	static const uint8_t modes[] = { PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_GUEST_USER,
					 PERF_RECORD_MISC_GUEST_KERNEL };
	/* A guest's kernel is likely to lie at the very addresses of the host's. */
	size_t first = worker->hit.cpu_mode >= PERF_RECORD_MISC_GUEST_KERNEL ? 2 : 0;

	for (size_t i = 0; i < LP_COUNT(modes); i++) {
		const struct lp_space *space = lp_worker_space(worker, modes[(first + i) % LP_COUNT(modes)]);

		if (lp_space_find(space, runtime_address))
			return lp_worker_resolve(worker, space, runtime_address, kind);
	}
	return lp_resolve_address(worker->resolver, NULL, runtime_address, kind);
}

uint64_t lp_hit_wall_time(struct lp_hit *hit)
{
	const struct lp_capture_header *header = lp_worker_of(hit)->delivery->input->header;

	return hit->time - header->own_time + header->wall_time;
}

const struct lp_location *lp_hit_data_location(struct lp_hit *hit)
{
	return lp_worker_resolve_anywhere(lp_worker_of(hit), hit->runtime_data_address, LP_ADDRESS_DATA);
}

struct lp_branches lp_hit_branches(struct lp_hit *hit)
{
	struct lp_worker *worker = lp_worker_of(hit);
	size_t count = lp_sample_branch_count(&worker->sample);
	struct lp_branch *items = LP_ARENA_ARRAY(&worker->arena, struct lp_branch, count);

	for (size_t i = 0; i < count; i++) {
		struct lp_raw_branch raw = lp_sample_branch(&worker->sample, i);

		items[i] = (struct lp_branch){
			.from = lp_worker_resolve_anywhere(worker, raw.runtime_from, LP_ADDRESS_CODE),
			.to = lp_worker_resolve_anywhere(worker, raw.runtime_to, LP_ADDRESS_CODE),
			.runtime_from = raw.runtime_from,
			.runtime_to = raw.runtime_to,
			.cycles = raw.cycles,
			.mispredicted = raw.mispredicted,
			.predicted = raw.predicted,
			.in_transaction = raw.in_transaction,
			.aborted = raw.aborted,
		};
	}
	return (struct lp_branches){ items, count };
}

static const struct lp_value *all_fields(struct lp_hit *hit)
{
	struct lp_worker *worker = lp_worker_of(hit);

	if (worker->fields.kind != LP_VALUE_STRUCT)
		worker->fields = worker->layout->catalog_event
					 ? lp_raw_hit_fields(&worker->raw_hit, &worker->arena)
					 : lp_payload_fields(worker->layout, worker->sample.raw, &worker->arena);
	return &worker->fields;
}

/* What spans pair by is no value of the program's, so it is had only by name. */
const struct lp_value *lp_hit_fields(struct lp_hit *hit)
{
	const struct lp_value *all = all_fields(hit);
	const char *last = all->length ? all->items[all->length - 1].name : "";

	if (strcmp(last, LP_SPAN_FRAME_FIELD) != 0 && strcmp(last, LP_CHOSEN_FIELD) != 0)
		return all;
	struct lp_value *shown = lp_arena_copy(&lp_worker_of(hit)->arena, all, sizeof(*all));

	shown->length--;
	return shown;
}

const struct lp_value *lp_hit_field(struct lp_hit *hit, const char *name)
{
	const struct lp_value *fields = all_fields(hit);

	for (size_t i = 0; i < fields->length; i++)
		if (strcmp(fields->items[i].name, name) == 0)
			return &fields->items[i];
	return NULL;
}
