/* The second pass: workers take batches of samples, by the chunk or in time order, and visit their hits. */
#include "history.h"
#include "merge.h"
#include "worker.h"

#include "internal/base/system.h"

enum { PROGRESS_DELAY_NS = 500000000, PROGRESS_INTERVAL_NS = 100000000 };

struct walk {
	struct lp_analysis *analysis;
	struct lp_visitor *visitor;
	struct lp_input_chunks chunks;
	struct lp_merge *merge; /* NULL where the order does not matter */

	pthread_mutex_t supply_lock;
	uint64_t batches_taken, bytes_taken, total_bytes, next_progress_ns;

	pthread_mutex_t turn_lock;
	pthread_cond_t turn_changed;
	uint64_t batches_committed;
	struct lp_error *failure; /* the first */
};

struct walker {
	struct walk *walk;
	struct lp_worker *worker;
	pthread_t thread;
	uint64_t batch; /* its number */
	const struct lp_input_chunk *chunk;
	struct lp_deliveries deliveries;
};

/* A visitor that commits is printing, which shows progress by itself. */
static void show_progress(struct walk *walk, uint64_t done)
{
	if (walk->visitor->commit || (done < walk->total_bytes && lp_monotonic_ns() < walk->next_progress_ns))
		return;
	walk->next_progress_ns = lp_monotonic_ns() + PROGRESS_INTERVAL_NS;
	lp_progress(walk->analysis->options.notices, "reading hits", done, walk->total_bytes);
}

static void count_bytes(struct walk *walk, uint64_t bytes)
{
	if ((walk->bytes_taken + bytes) / LP_SHED_INTERVAL != walk->bytes_taken / LP_SHED_INTERVAL)
		LP_EACH(capture, &walk->analysis->captures)
			lp_capture_shed_pages(*capture);
	walk->bytes_taken += bytes;
	if (walk->bytes_taken < walk->total_bytes)
		show_progress(walk, walk->bytes_taken);
}

static bool take_batch(struct walker *walker)
{
	struct walk *walk = walker->walk;
	bool has_batch;

	pthread_mutex_lock(&walk->supply_lock);
	walker->batch = walk->batches_taken++;
	if (walk->merge) {
		count_bytes(walk, lp_merge_next(walk->merge, &walker->deliveries));
		has_batch = walker->deliveries.count;
	} else if ((has_batch = walker->batch < walk->chunks.count)) {
		walker->chunk = &walk->chunks.items[walker->batch];
		count_bytes(walk, walker->chunk->chunk->records.size);
	}
	pthread_mutex_unlock(&walk->supply_lock);
	return has_batch;
}

static struct lp_error *visit_chunk(struct walker *walker)
{
	const struct lp_input *input = walker->chunk->input;
	struct lp_cursor records = { .rest = walker->chunk->chunk->records, .swap = input->header->swap };
	struct lp_delivery delivery = { .input = input };
	struct lp_timed_record sample;

	while (lp_chunk_next_sample(walker->chunk->chunk, &records, &sample)) {
		delivery.record = sample.record;
		delivery.position = sample.position;
		LP_TRY(lp_worker_deliver(walker->worker, &delivery, walker->walk->visitor));
	}
	return NULL;
}

static struct lp_error *visit_deliveries(struct walker *walker)
{
	LP_EACH(delivery, &walker->deliveries)
		LP_TRY(lp_worker_deliver(walker->worker, delivery, walker->walk->visitor));
	return NULL;
}

/* Commits the batch in its turn. False once any worker has failed. */
static bool finish_batch(struct walker *walker, struct lp_error *err)
{
	struct walk *walk = walker->walk;
	struct lp_visitor *visitor = walk->visitor;

	pthread_mutex_lock(&walk->turn_lock);
	while (visitor->commit && !walk->failure && walk->batches_committed != walker->batch)
		pthread_cond_wait(&walk->turn_changed, &walk->turn_lock);
	if (visitor->commit && !walk->failure && !err)
		err = visitor->commit(visitor, walker->worker->index);
	walk->failure = lp_error_first(walk->failure, err);
	bool goes_on = !walk->failure;

	walk->batches_committed++;
	pthread_cond_broadcast(&walk->turn_changed);
	pthread_mutex_unlock(&walk->turn_lock);
	return goes_on;
}

static void *run_walker(void *argument)
{
	struct walker *walker = argument;

	lp_worker_forget_stacks(walker->worker);
	while (take_batch(walker))
		if (!finish_batch(walker, walker->walk->merge ? visit_deliveries(walker) : visit_chunk(walker)))
			break;
	LP_RELEASE(&walker->deliveries);
	lp_arena_release(&walker->deliveries.arena);
	return NULL;
}

/* The caller's thread is the first walker. Where no more threads can be had, fewer do the work. */
static void run_walkers(struct walk *walk, size_t count, void *(*run)(void *walker))
{
	LP_SCOPED_FREE struct walker *walkers = lp_alloc(count, sizeof(*walkers));
	size_t started = 1;

	for (size_t i = 0; i < count; i++)
		walkers[i] = (struct walker){ .walk = walk, .worker = walk->analysis->workers.items[i] };
	while (started < count && lp_start_worker(&walkers[started].thread, run, &walkers[started]))
		started++;
	run(&walkers[0]);
	while (--started)
		pthread_join(walkers[started].thread, NULL);
}

static void *fill_blanks(void *walker)
{
	lp_symbolizer_fill_blanks(((struct walker *)walker)->walk->analysis->symbolizer);
	return NULL;
}

static void visit_all(struct walk *walk)
{
	const struct lp_analysis *analysis = walk->analysis;
	size_t count = walk->visitor->needs_time_order ? 1 : analysis->workers.count;
	bool leaves_blanks = walk->visitor->takes_blank_locations && !analysis->options.filter.symbols;

	lp_symbolizer_leave_blanks(analysis->symbolizer, leaves_blanks);
	run_walkers(walk, count, run_walker);
	lp_symbolizer_leave_blanks(analysis->symbolizer, false);
	if (leaves_blanks)
		run_walkers(walk, count, fill_blanks);
}

static struct lp_error *walk_once(struct lp_analysis *analysis, struct lp_visitor *visitor)
{
	struct walk walk = {
		.analysis = analysis,
		.visitor = visitor,
		.supply_lock = PTHREAD_MUTEX_INITIALIZER,
		.next_progress_ns = lp_monotonic_ns() + PROGRESS_DELAY_NS,
		.turn_lock = PTHREAD_MUTEX_INITIALIZER,
		.turn_changed = PTHREAD_COND_INITIALIZER,
	};

	if (visitor->begin)
		LP_TRY(visitor->begin(visitor, analysis));
	lp_input_chunks_list(analysis, &walk.chunks);
	LP_EACH(listed, &walk.chunks)
		walk.total_bytes += listed->chunk->records.size;
	if (visitor->needs_time_order || visitor->commit ||
	    LP_ANY(input, &analysis->inputs, lp_history_is_needed(*input)))
		walk.merge = lp_merge_new(analysis, &walk.chunks, visitor);
	visit_all(&walk);
	show_progress(&walk, walk.total_bytes);
	lp_merge_free(walk.merge);
	LP_RELEASE(&walk.chunks);
	return walk.failure || !visitor->end ? walk.failure : visitor->end(visitor);
}

static struct lp_error *resolve_addresses(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	lp_hit_stack(hit);
	lp_hit_branches(hit);
	return NULL;
}

/* A catalog names the files of its sites in advance. */
static bool may_meet_new_files(const struct lp_analysis *analysis)
{
	return analysis->options.symbols.lines &&
	       LP_ANY(event, &analysis->events, !(*event)->probe || lp_event_has_stacks(*event));
}

struct lp_error *lp_analysis_walk(struct lp_analysis *analysis, struct lp_visitor *visitor)
{
	/* A source file's spelling depends on which others are known, so whoever prints as it goes needs them all. */
	if (visitor->commit && may_meet_new_files(analysis))
		LP_TRY(walk_once(analysis,
				 &(struct lp_visitor){ .visit = resolve_addresses, .takes_blank_locations = true }));
	return walk_once(analysis, visitor);
}
