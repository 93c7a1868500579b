/* The calls of a capture that `steps` made, each as the text of its JSON, which keeps 64-bit numbers exact. */
#include "html.h"

#include "internal/base/json.h"
#include "internal/report/steps.h"

enum { MOST_CALLS = 2000, MOST_BYTES = 8 << 20 };

struct call_listing {
	struct lp_visitor visitor;
	struct lp_stepper *stepper;
	struct lp_text *out;
	uint64_t count, listed, size;
};

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct call_listing *listing = (struct call_listing *)visitor;

	lp_stepper_feed(listing->stepper, hit);
	for (struct lp_stepped_call *call; (call = lp_stepper_next(listing->stepper)); lp_stepped_call_free(call)) {
		LP_SCOPED(lp_text) line = { 0 };

		listing->count++;
		if (listing->listed == MOST_CALLS || listing->size + call->size > MOST_BYTES)
			continue;
		lp_stepped_call_json(&line, call);
		lp_json_string(listing->out, NULL, lp_text_string(&line));
		listing->listed++;
		listing->size += line.size;
	}
	return NULL;
}

struct lp_error *lp_html_write_calls(struct lp_text *out, struct lp_analysis *analysis)
{
	LP_SCOPED_FREE struct lp_sections sections = lp_analysis_sections(analysis, LP_STEPS_SECTION);
	LP_SCOPED(lp_stepper) *stepper = NULL;

	if (!sections.count)
		return NULL;
	LP_TRY(lp_stepper_new(analysis, LP_ALL_STEPS, &stepper));
	struct call_listing listing = { { .visit = visit, .needs_time_order = true }, stepper, .out = out };

	lp_json_open_array(out, "calls");
	LP_TRY(lp_analysis_walk(analysis, &listing.visitor) ?: visit(&listing.visitor, NULL, 0));
	lp_json_close_array(out);
	lp_json_unsigned(out, "callCount", listing.count);
	return NULL;
}
