/* What the files of this folder share. */
#pragma once

#include "internal/dwarf/expression.h"
#include "internal/report/pack.h"
#include "internal/report/steps.h"

/* rule.c. False for damaged bytes. The rule borrows from them. */
bool lp_step_rule_decode(struct lp_bytes untrusted, struct lp_step_rule *rule);

/* verdict.c. A condition over what was recorded of a call. */
enum lp_call_verdict { LP_CALL_FAILS, LP_CALL_PASSES, LP_CALL_UNDECIDED };

struct lp_error *lp_call_condition_check(const struct lp_expression *node, const struct lp_event *entry);
enum lp_call_verdict lp_call_judge(const struct lp_stepped_call *call, const struct lp_expression *condition);

/* call.c. It copies the step's values. */
void lp_stepped_call_add(struct lp_stepped_call *call, struct lp_step step);
size_t lp_value_size(const struct lp_value *value); /* of a copy, roughly */

/* text.c */
void lp_stepped_call_text(struct lp_text *out, const struct lp_stepped_call *call,
			  const struct lp_steps_options *options, struct lp_capture_sources *sources);

/* exports.c. Trace events, each after a comma. */
void lp_stepped_call_perfetto(struct lp_text *out, const struct lp_stepped_call *call);

const char *lp_call_end_text(enum lp_call_end end);

static inline const char *lp_frame_function_name(const struct lp_frame *frame)
{
	return frame->function ? frame->function->name : "?";
}

/* Whether it is the first step in a callee. */
static inline bool lp_step_enters(const struct lp_stepped_call *call, const struct lp_step *step)
{
	return step->depth && (step == call->steps.items || step[-1].depth < step->depth ||
			       (step[-1].depth == step->depth && step[-1].visit != step->visit));
}
