/* From a sample to a hit: who, and at which site. */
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
	free(worker->resolver);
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

	if (!lp_parse_sample(input->payloads.parser, &delivery->record, &worker->sample))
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
	worker->layout = &input->payloads.layouts[origin->event];
	worker->location = NULL;
	worker->stack.count = 0;
	worker->fields.kind = LP_VALUE_UNAVAILABLE;
	lp_arena_reset(&worker->arena);
	find_site(worker);
	if (!lp_filter_passes(worker->analysis->filter, &worker->hit))
		return NULL;
	return visitor->visit(visitor, &worker->hit, worker->index);
}
