/* The answer of `steps`: each call as it ends, or the slowest at the end. */
#include "steps.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/report/analysis.h"

enum { FLUSH_SIZE = 1 << 16, MAX_KEPT_SIZE = 256 << 20 };

struct steps {
	struct lp_answer answer;
	struct lp_steps_options options;
	const struct lp_analysis *analysis;
	struct lp_stepper *stepper;
	struct lp_capture_sources *sources;
	LP_VECTOR(struct lp_stepped_call *) slowest; /* slowest first */
	size_t kept_size;
	uint64_t printed, untimed, crowded_out;
	struct lp_text out;
};

static struct lp_error *flush(struct lp_visitor *visitor, unsigned int worker)
{
	struct steps *steps = (struct steps *)visitor;

	return steps->options.fd < 0 ? NULL : lp_text_flush(&steps->out, steps->options.fd);
}

static struct lp_error *begin(struct lp_visitor *visitor, const struct lp_analysis *analysis)
{
	struct steps *steps = (struct steps *)visitor;
	const struct lp_steps_options *options = &steps->options;

	steps->analysis = analysis;
	LP_TRY(lp_stepper_new(analysis, options->choice, &steps->stepper));
	steps->sources = lp_capture_sources_new(analysis, options->source_search);
	if (options->format == LP_STEPS_PERFETTO)
		lp_text_add(&steps->out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	return NULL;
}

static void print_call(struct steps *steps, const struct lp_stepped_call *call)
{
	struct lp_text *out = &steps->out;
	size_t start = out->size;

	if (steps->options.format == LP_STEPS_JSON) {
		lp_stepped_call_json(out, call);
		lp_text_char(out, '\n');
	} else if (steps->options.format == LP_STEPS_PERFETTO) {
		lp_stepped_call_perfetto(out, call);
		if (!steps->printed)
			out->data[start] = ' '; /* the first event has no comma before it */
	} else {
		lp_text_add(out, steps->printed ? "\n" : "");
		if (!steps->printed && call->frame->file && !lp_capture_sources_find(steps->sources, call->frame->file))
			lp_notice(steps->options.notices, LP_NOTE,
				  "the source %s was not found; --source DIR says where it is", call->frame->file);
		lp_stepped_call_text(out, call, &steps->options, steps->sources);
	}
	steps->printed++;
}

static void keep_if_slow(struct steps *steps, struct lp_stepped_call *call)
{
	size_t at = steps->slowest.count;

	LP_PUSH(&steps->slowest, call);
	for (; at && steps->slowest.items[at - 1]->duration < call->duration; at--)
		steps->slowest.items[at] = steps->slowest.items[at - 1];
	steps->slowest.items[at] = call;
	steps->kept_size += call->size;
	while (steps->slowest.count > steps->options.slowest || steps->kept_size > MAX_KEPT_SIZE) {
		LP_SCOPED(lp_stepped_call) *quickest = steps->slowest.items[--steps->slowest.count];

		steps->kept_size -= quickest->size;
		if (steps->slowest.count < steps->options.slowest) {
			steps->crowded_out += steps->options.slowest - steps->slowest.count;
			steps->options.slowest = steps->slowest.count;
		}
	}
}

static void take_calls(struct steps *steps)
{
	for (;;) {
		LP_SCOPED(lp_stepped_call) *call = lp_stepper_next(steps->stepper);

		if (!call)
			return;
		if (steps->options.limit && steps->answer.count >= steps->options.limit)
			continue;
		steps->answer.count++;
		if (!steps->options.slowest)
			print_call(steps, call);
		else if (call->end == LP_CALL_RETURNED)
			keep_if_slow(steps, LP_TAKE(call));
		else
			steps->untimed++;
	}
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct steps *steps = (struct steps *)visitor;

	lp_stepper_feed(steps->stepper, hit);
	take_calls(steps);
	return steps->out.size >= FLUSH_SIZE ? flush(visitor, worker) : NULL;
}

static void sum_up(const struct steps *steps)
{
	const struct lp_notices *notices = steps->options.notices;
	uint64_t undecided = lp_stepper_undecided(steps->stepper);
	LP_SCOPED(lp_text) observed = { 0 };

	lp_text_observed(&observed, "; ", steps->analysis->observed, "");
	lp_notice(notices, LP_NOTE, "%ju call%s matched%s", (uintmax_t)steps->answer.count,
		  lp_plural(steps->answer.count), lp_text_string(&observed));
	if (undecided)
		lp_notice(
			notices, LP_WARNING,
			"the condition could not be decided for %ju call%s: a value was unavailable, hits were lost, or no return was seen",
			(uintmax_t)undecided, lp_plural(undecided));
	if (steps->untimed)
		lp_notice(notices, LP_WARNING, "%ju of them had no return to time, and are left out of the slowest",
			  (uintmax_t)steps->untimed);
	if (steps->crowded_out)
		lp_notice(notices, LP_WARNING, "there was room for only the %u slowest", steps->options.slowest);
}

static void print(struct lp_answer *answer, bool is_final, struct lp_text *out)
{
	struct steps *steps = (struct steps *)answer;

	/* Past the limit it was not fed, so what is open then only seems not to return. */
	if (!steps->options.limit || answer->count < steps->options.limit)
		lp_stepper_feed(steps->stepper, NULL);
	take_calls(steps);
	LP_EACH(call, &steps->slowest)
		print_call(steps, *call);
	lp_text_add(&steps->out, steps->options.format == LP_STEPS_PERFETTO ? "\n]}\n" : "");
	lp_text_bytes(out, steps->out.data, steps->out.size);
	sum_up(steps);
}

static void destroy(struct lp_answer *answer)
{
	struct steps *steps = (struct steps *)answer;

	LP_EACH(call, &steps->slowest)
		lp_stepped_call_free(*call);
	LP_RELEASE(&steps->slowest);
	lp_stepper_free(steps->stepper);
	lp_capture_sources_free(steps->sources);
	lp_text_release(&steps->out);
	free(steps);
}

struct lp_answer *lp_steps_new(const struct lp_steps_options *options)
{
	struct steps *steps = LP_NEW(struct steps);

	steps->answer = (struct lp_answer){ .visitor = { begin, visit, flush, .needs_time_order = true },
					    .print = print,
					    .destroy = destroy };
	steps->options = *options;
	return &steps->answer;
}
