/* Opens captures for analysis: the first pass, which completes their timelines. */
#include "worker.h"

#include "internal/base/system.h"

#include <limits.h>

enum { MAX_THREADS = 256 };

struct lp_error *lp_analysis_new(const struct lp_analysis_options *options, unsigned int worker_count,
				 struct lp_analysis **ret)
{
	LP_SCOPED(lp_analysis) *analysis = LP_NEW(struct lp_analysis);

	analysis->options = *options;
	analysis->observed = 1;
	analysis->events_by_name = LP_MAP_OF(struct lp_event);
	pthread_mutex_init(&analysis->names_lock, NULL);
	LP_TRY(lp_filter_new(&options->filter, &analysis->filter));
	LP_TRY(lp_symbolizer_new(&analysis->options.symbols, options->notices, &analysis->symbolizer));
	while (analysis->workers.count < worker_count)
		LP_PUSH(&analysis->workers, lp_worker_new(analysis, analysis->workers.count));
	*ret = LP_TAKE(analysis);
	return NULL;
}

static void add_capture(struct lp_analysis *analysis, struct lp_capture *capture)
{
	struct lp_input *input = lp_input_for(analysis, &capture->header);

	input->capture = *LP_PUSH(&analysis->captures, capture);
	input->has_times = capture->has_times;
	LP_EACH(timed, &capture->side_band)
		lp_input_apply(input, &timed->record, timed->moment);
	for (size_t i = 0; i < capture->header.events.count; i++)
		if (input->events[i].event)
			input->events[i].event->samples += capture->sample_counts[i];
	LP_EACH(section, &capture->header.sections)
		if (strcmp(section->name, LP_CHANGED_FILE_SECTION) == 0 && section->bytes.size)
			lp_notice(analysis->options.notices, LP_WARNING, "the count ends where %.*s",
				  (int)LP_MIN(section->bytes.size, (size_t)PATH_MAX), section->bytes.data);
	lp_capture_shed_pages(capture);
}

struct lp_error *lp_analysis_open(const struct lp_strings *paths, const struct lp_analysis_options *options,
				  struct lp_analysis **ret)
{
	LP_SCOPED(lp_analysis) *analysis = NULL;
	uint64_t first_time = UINT64_MAX, last_time = 0;

	if (options->threads > MAX_THREADS)
		return lp_error_new(LP_USAGE, "%u threads are more than the limit of %d", options->threads,
				    MAX_THREADS);
	unsigned int threads = options->threads ?: lp_usable_cpu_count();

	LP_TRY(lp_analysis_new(options, LP_MIN(threads, (unsigned int)MAX_THREADS), &analysis));
	/* Each binary that is read stays open, and a whole system has more of them than the usual soft limit. */
	lp_allow_many_open_files();
	LP_EACH(path, paths) {
		struct lp_capture *capture;

		LP_TRY(lp_capture_open(*path, options->notices, &capture));
		add_capture(analysis, capture);
		first_time = LP_MIN(first_time, capture->first_time ?: UINT64_MAX);
		last_time = LP_MAX(last_time, capture->last_time);
	}
	lp_filter_set_duration(analysis->filter, LP_MIN(first_time, last_time), last_time);
	lp_inputs_count_losses(analysis);
	LP_EACH(event, &analysis->events)
		analysis->kept += (*event)->samples;
	*ret = LP_TAKE(analysis);
	return NULL;
}

void lp_analysis_free(struct lp_analysis *analysis)
{
	if (!analysis)
		return;
	for (size_t i = 0; i < LP_COUNT(analysis->live_sinks); i++)
		lp_sink_free(analysis->live_sinks[i]);
	LP_EACH(worker, &analysis->workers)
		lp_worker_free(*worker);
	lp_symbolizer_free(analysis->symbolizer);
	LP_EACH(input, &analysis->inputs)
		lp_input_free(*input);
	LP_EACH(capture, &analysis->captures)
		lp_capture_free(*capture);
	lp_filter_free(analysis->filter);
	LP_RELEASE(&analysis->captures);
	LP_RELEASE(&analysis->workers);
	LP_RELEASE(&analysis->inputs);
	LP_RELEASE(&analysis->events);
	lp_map_release(&analysis->events_by_name);
	lp_map_release(&analysis->names);
	lp_arena_release(&analysis->arena);
	pthread_mutex_destroy(&analysis->names_lock);
	free(analysis);
}

struct lp_error *lp_analysis_check_wall_clock(const struct lp_analysis *analysis)
{
	if (LP_ANY(input, &analysis->inputs, !(*input)->header->wall_time))
		return lp_error_hint(lp_error_new(LP_UNAVAILABLE, "the capture does not have the time of day"),
				     "record it again; with perf, give -k monotonic");
	return NULL;
}

void lp_text_observed(struct lp_text *out, const char *before, double share, const char *after)
{
	if (share < 1)
		lp_text_printf(out, "%sthe probes were in place for %.4g%% of the time, to keep within the budget%s",
			       before, share * 100, after);
}
