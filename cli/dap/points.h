/* The editor's breakpoints. Each is a probe that logs, and none stops the program. */
#pragma once

#include "logpoint.h"
#include "wire.h"

struct dap_adapter;

/* As the editor gave it. A text that it left out is "". */
struct dap_wish {
	const char *path; /* "" for a function */
	const char *function;
	int line, column; /* from 1; 0 for none */
	const char *condition, *hit_condition, *log_message;
};

struct dap_point {
	int id;
	struct dap_wish wish;
	const char *label;   /* for messages */
	const char *message; /* as a spec has it; "" for a plain breakpoint */
	struct dap_hit_condition hit_condition;

	const struct lp_plan *plan; /* NULL unless it is in place */
	const char *compiled_path;  /* of the file that the editor's was taken for */
	bool is_pending;	    /* a target, or a library, may yet come */
	char *remark;		    /* why it is not in place, or what to beware of; or NULL */

	uint64_t hits, left_out;
	double allowance; /* of hits to show */
	uint64_t last_time;
	struct lp_arena arena;
};

struct lp_error *dap_set_breakpoints(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body);
struct lp_error *dap_set_function_breakpoints(struct dap_adapter *adapter, const json_t *arguments,
					      struct lp_text *body);

/* Both tell the editor of each point that changes. The first is for a new target or, late, a new library. */
void dap_place_pending_points(struct dap_adapter *adapter, bool is_late);
void dap_notice_removed_probes(struct dap_adapter *adapter);

void dap_point_free(struct dap_point *point);
