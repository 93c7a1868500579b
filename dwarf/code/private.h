/* What the files of this folder share. */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/blocks.h"
#include "internal/dwarf/known.h"
#include "internal/dwarf/ranges.h"

/* What a vmlinux says about its own text. */
struct lp_kernel_text {
	struct lp_address_ranges banned, reserved; /* items are rows of the table in kernel.c */
	struct lp_address_ranges traced;	   /* around each ftrace site; none if notrace code may be probed */
	struct lp_addresses return_thunks, indirect_thunks;
};

/* All that has been worked out about a body. Each part but the graph waits until it is asked for. */
struct lp_function_code {
	struct lp_graph graph;
	struct lp_blocks blocks;
	const struct lp_numbering *numbering;
	bool has_liveness, has_numbering;
	bool has_checked_edges, are_edges_known;
};

struct lp_code {
	struct lp_binary *binary;
	const struct lp_arch *arch;
	struct lp_decoder *decoder;
	bool is_kernel;
	struct lp_kernel_text kernel;
	struct lp_map functions;     /* by body */
	struct lp_map never_returns; /* by callee */
	struct lp_arena arena;
};

struct lp_function_code *lp_code_of(struct lp_code *code, const struct lp_body *body);

/* Gives the nodes what only earlier instructions tell. */
void lp_graph_follow(struct lp_code *code, struct lp_graph *graph);

/* Where an entry leads. NULL past the table's known end, or outside the function. */
const struct lp_node *lp_switch_case(struct lp_code *code, const struct lp_graph *graph,
				     const struct lp_jump_table *table, size_t index);

/* The instruction that the node may go on to without a jump, or NULL. */
const struct lp_node *lp_node_after(const struct lp_graph *graph, const struct lp_node *node);

/* Whether an instruction that is neither a call nor padding leads on to the node. */
bool lp_is_fallen_into(const struct lp_graph *graph, const struct lp_node *node);

bool lp_code_never_returns(struct lp_code *code, const struct lp_instruction *call);
bool lp_code_is_dead_end(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node);

/* Fills in the order, the dominators, the post-dominators and the loops of blocks that have their edges. */
void lp_blocks_find_structure(struct lp_blocks *blocks, struct lp_arena *arena);

void lp_kernel_text_read(struct lp_code *code);
void lp_kernel_text_release(struct lp_kernel_text *text);

/* Makes an instruction of the file what it is in the running kernel, which patches in its returns and jump labels. */
void lp_kernel_text_patch(const struct lp_kernel_text *text, struct lp_instruction *instruction);
