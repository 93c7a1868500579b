/* BPF programs for a plan's events. Each perf descriptor stays the caller's, and its program ends with it. */
#pragma once

#include "internal/probe/condition.h"
#include "internal/tracefs/audience.h"

/* In instructions: what a program may hold, and what a site and a fetch take besides their terms. */
enum { LP_BPF_PROGRAM_COST = 30000, LP_BPF_SITE_COST = 100, LP_BPF_FETCH_COST = 50 };

/* Whether BPF can compute the term at the site, and in how many instructions. It touches nothing in the kernel. */
struct lp_error *lp_bpf_try_term(struct lp_target *target, const struct lp_site *site, const struct lp_term *term,
				 size_t *cost);

/* Whether a program can learn at the site all that a hit records. */
struct lp_error *lp_bpf_try_site(struct lp_target *target, const struct lp_site *site);

/* The hits that a program did not send. */
enum lp_bpf_omission { LP_BPF_MISSED, LP_BPF_REJECTED, LP_BPF_UNDECIDED, LP_BPF_OMISSIONS };

/* For an event that needs BPF output: its hits go to the output events, laid out as tracefs would have. */
struct lp_bpf_output_request {
	struct lp_target *target;
	const struct lp_planned_event *event;
	const char *format; /* the event's format file */
	const struct lp_audience *audience;
	int builder_fd, sender_fd; /* two descriptors of the event, since each takes one program */
	const struct lp_cpus *cpus;
	const int *output_fds; /* one for each of those */
};

struct lp_bpf_output;

struct lp_error *lp_bpf_output_new(const struct lp_bpf_output_request *request, struct lp_bpf_output **ret);
uint64_t lp_bpf_output_omitted(const struct lp_bpf_output *output, enum lp_bpf_omission why);
void lp_bpf_output_free(struct lp_bpf_output *output);
LP_DEFINE_SCOPED(lp_bpf_output)

/* Counts the hits of each of an event's sites, which BPF must be able to tell apart, and records none. */
struct lp_bpf_counter;

struct lp_error *lp_bpf_counter_new(struct lp_target *target, const struct lp_planned_event *event,
				    const struct lp_audience *audience, int perf_fd, struct lp_bpf_counter **ret);
uint64_t lp_bpf_counter_read(const struct lp_bpf_counter *counter, size_t site_index);
void lp_bpf_counter_free(struct lp_bpf_counter *counter);
LP_DEFINE_SCOPED(lp_bpf_counter)
