/* Whole calls, put together from the hits of the probes that `steps` places: an entry, the lines, and a return. */
#pragma once

#include "internal/dwarf/site.h"
#include "internal/report/answers.h"

/* A capture has a section of this name for each spec of `steps`. */
#define LP_STEPS_SECTION "steps"

/* One of several sites at one address, whose hits the kernel gives in no particular order. */
struct lp_shared_site {
	uint64_t link_address;
	enum lp_site_kind kind;
	unsigned int line, inline_depth;
};

struct lp_step_rule {
	const char *entry, *lines, *end; /* events; the last is "" for a function with no return */
	const char *condition;		 /* the part that no probe could decide, or "" */
	bool needs_end;			 /* to decide the condition */
	unsigned int depth;
	LP_VECTOR(struct lp_shared_site) shared_sites; /* by address, and then in the order in which they run */
};

void lp_step_rule_encode(const struct lp_step_rule *rule, struct lp_text *out);

struct lp_step {
	const struct lp_frame *frame;
	uint64_t time;		 /* since the call's entry */
	uint64_t omitted_before; /* steps that there was no room for */
	uint32_t depth;
	uint32_t visit; /* the same for the steps of one call of one function */
	const struct lp_value *changed;
	size_t changed_count;
};

enum lp_call_end {
	LP_CALL_RETURNED,
	LP_CALL_TAIL_CALLED,
	LP_CALL_INLINED,   /* a copy that has no return */
	LP_CALL_NO_RETURN, /* by an exception, a longjmp, or the end of its thread or of the session */
	LP_CALL_LOST_HITS,
	LP_CALL_NO_ROOM,
};

struct lp_stepped_call {
	const struct lp_frame *frame; /* of its entry */
	const char *comm;
	int32_t pid, tid;
	uint64_t goroutine;
	unsigned int nesting;	  /* how many calls that show its steps too it lies within */
	uint64_t start, duration; /* one that did not return lasts until its last step */
	uint64_t probe_cost;	  /* an estimate of their part in the duration */
	enum lp_call_end end;
	struct lp_value parameters;
	const struct lp_value *result; /* or NULL */
	LP_VECTOR(struct lp_step) steps;
	uint64_t omitted;
	size_t size; /* in bytes */

	/* The first steps are kept, and the last: those of the newer tail, and of the one before it. */
	struct lp_arena head, tails[2];
	size_t head_count, older_tail_count, tail_sizes[2];
};

void lp_stepped_call_free(struct lp_stepped_call *call);
LP_DEFINE_SCOPED(lp_stepped_call)

static inline bool lp_stepped_call_is_cut(const struct lp_stepped_call *call)
{
	return call->omitted || (call->end != LP_CALL_RETURNED && call->end != LP_CALL_INLINED);
}

/* One line, with no newline. */
void lp_stepped_call_json(struct lp_text *out, const struct lp_stepped_call *call);

/* Which of a capture's calls and steps are wanted. */
struct lp_step_choice {
	const char *name;      /* of the function's entry, or its point; NULL for all */
	const char *condition; /* over what was recorded of a call; or NULL */
	unsigned int depth;    /* at most */
};

#define LP_ALL_STEPS ((struct lp_step_choice){ .depth = UINT32_MAX })

struct lp_stepper;

/* From a visitor's begin() on. LP_NOT_FOUND if the analysis has no such steps. */
struct lp_error *lp_stepper_new(const struct lp_analysis *analysis, struct lp_step_choice choice,
				struct lp_stepper **ret);
void lp_stepper_free(struct lp_stepper *stepper);
LP_DEFINE_SCOPED(lp_stepper)

/* Takes every hit, in time order, and then NULL. */
void lp_stepper_feed(struct lp_stepper *stepper, struct lp_hit *hit);

/* The next call that has ended and meets the condition, for the caller to free; or NULL. */
struct lp_stepped_call *lp_stepper_next(struct lp_stepper *stepper);

/* The calls whose condition needed an end or a value that is missing. */
uint64_t lp_stepper_undecided(const struct lp_stepper *stepper);

enum lp_steps_format { LP_STEPS_TEXT, LP_STEPS_JSON, LP_STEPS_PERFETTO };

struct lp_steps_options {
	struct lp_step_choice choice;
	const char *source_search;
	enum lp_steps_format format;
	unsigned int slowest; /* 0 to print each call as it ends */
	uint64_t limit;	      /* 0 for none */
	bool wall_clock, colour;
	int fd; /* negative to keep all for the final print */
	const struct lp_notices *notices;
};

/* The answer of `steps`. It borrows the strings. */
struct lp_answer *lp_steps_new(const struct lp_steps_options *options);
