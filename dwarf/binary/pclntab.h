/* The tables by which Go's runtime names its own stacks, and which stripping therefore leaves. Go 1.18 and later. */
#pragma once

#include "internal/base/vector.h"
#include "internal/dwarf/binary.h"

struct lp_pclntab {
	struct lp_bytes names, unit_files, files, runs, functions, inline_trees;
	uint64_t text_address;
	size_t function_count;
	unsigned int instruction_unit;
	bool has_start_lines; /* since Go 1.20 */
};

/* A value that holds from the end of the run before, or from the function's entry, up to `to`. */
struct lp_go_run {
	uint64_t to;
	int32_t value;
};

struct lp_go_runs {
	LP_ITEMS(struct lp_go_run);
};

struct lp_go_inlined_call {
	const char *name;
	uint64_t call_address; /* of an instruction that has the call's position */
	uint32_t start_line;   /* 0 if unknown */
	int32_t parent;	       /* an earlier call, or -1 for the function itself */
};

struct lp_go_function {
	const char *name;
	uint64_t from, to;
	uint32_t unit; /* the same for the functions whose file numbers mean the same */
	uint32_t start_line;
	struct lp_go_runs frame_sizes, files, lines, inlined; /* the last has the innermost call, or -1 */
	LP_VECTOR(struct lp_go_inlined_call) calls;
};

/* False for a binary that has no such tables. */
bool lp_pclntab_find(struct lp_binary *binary, struct lp_pclntab *table);

/* Functions are in address order. Overwrites one that was read before. False if the tables make no sense. */
bool lp_pclntab_function(const struct lp_pclntab *table, size_t number, struct lp_go_function *function);
void lp_go_function_release(struct lp_go_function *function);
LP_DEFINE_SCOPED_VALUE(lp_go_function)

const char *lp_pclntab_file(const struct lp_pclntab *table, uint32_t unit, int32_t number); /* NULL for none */
int32_t lp_go_value_at(const struct lp_go_runs *runs, uint64_t link_address);		    /* -1 for none */
