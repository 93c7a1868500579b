/* BPF programs for a plan's events. Each perf descriptor stays the caller's, and its program ends with it. */
#pragma once

#include "internal/probe/plan.h"
#include "internal/tracefs/audience.h"

/* Drops the hits that fail the event's condition. LP_UNSUPPORTED or LP_LIMIT says why BPF cannot. */
struct lp_error *lp_bpf_attach_condition(struct lp_target *target, const struct lp_planned_event *event, int perf_fd);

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
uint64_t lp_bpf_output_missed(const struct lp_bpf_output *output); /* hits that were lost before they reached a ring */
void lp_bpf_output_free(struct lp_bpf_output *output);
LP_DEFINE_SCOPED(lp_bpf_output)

/* Counts the hits of each of an event's sites, which BPF must be able to tell apart, and records none. */
struct lp_bpf_counter;

struct lp_error *lp_bpf_counter_new(struct lp_target *target, const struct lp_planned_event *event,
				    const struct lp_audience *audience, int perf_fd, struct lp_bpf_counter **ret);
uint64_t lp_bpf_counter_read(const struct lp_bpf_counter *counter, size_t site_index);
void lp_bpf_counter_free(struct lp_bpf_counter *counter);
LP_DEFINE_SCOPED(lp_bpf_counter)
