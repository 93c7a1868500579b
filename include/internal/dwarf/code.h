/* A binary's machine code: how control flows through a function, and where a probe may go. */
#pragma once

#include "internal/dwarf/instructions.h"
#include "internal/dwarf/routines.h"

struct lp_code;

struct lp_error *lp_code_new(struct lp_binary *binary, struct lp_code **ret);
void lp_code_free(struct lp_code *code);

bool lp_code_decode(struct lp_code *code, uint64_t link_address, struct lp_instruction *ret);

/* Where the nops and landing pads that the file has at an address end. A kernel may patch them. */
uint64_t lp_code_past_padding(struct lp_code *code, uint64_t link_address);

/* The numbers of some nodes of a graph. */
struct lp_edges {
	uint32_t *items;
	uint32_t count;
};

struct lp_node {
	struct lp_instruction instruction;
	struct lp_edges successors;
	const struct lp_register_use *use; /* NULL until lp_code_register_use() is asked */
	const struct lp_jump_table *table; /* of a switch, where earlier instructions had to be followed to find it */
	bool is_jumped_to;		   /* control may come from elsewhere than the instruction before */
	bool leads_outside;		   /* its target is not in the body */
	bool is_dead_end;		   /* a call that is known not to come back, once the body has blocks */
	bool has_frame_size;
	uint32_t frame_size; /* from the stack pointer up to the CFA, if the instructions were followed */
};

/* The instructions of a body, by address. It ends early at bytes that are no instruction. */
struct lp_graph {
	struct lp_node *items;
	size_t count;
	const struct lp_node *entry; /* NULL if it could not be decoded */
	const struct lp_node
		*dispatch;	/* an indirect jump that stands for all those with no table of their own; or NULL */
	bool has_unknown_jumps; /* through a register, to places that could not be worked out */
};

const struct lp_graph *lp_code_graph(struct lp_code *code, const struct lp_body *body);
const struct lp_node *lp_graph_at(const struct lp_graph *graph, uint64_t link_address); /* that starts there */
const struct lp_node *lp_graph_around(const struct lp_graph *graph, uint64_t link_address);
uint64_t lp_first_undecoded(const struct lp_graph *graph, const struct lp_body *body); /* 0 if all is decoded */

/* NOLINTBEGIN(bugprone-macro-parentheses): node is a name being declared */
#define LP_EACH_NODE_IN(node, graph, extent)                                 \
	for (const struct lp_node *node = lp_graph_at(graph, (extent).from); \
	     node && node < (graph)->items + (graph)->count && node->instruction.address < (extent).to; node++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct lp_register_use lp_code_register_use(struct lp_code *code, const struct lp_node *node);

/* The function that a call leads to, directly or through a constant pointer; NULL if that is not known. */
const struct lp_symbol *lp_code_callee(struct lp_code *code, const struct lp_instruction *call);

/* Where the next bytes after an address lie that read as a direct call of the callee; 0 for nowhere. Start from 0. */
uint64_t lp_binary_next_call(struct lp_binary *binary, uint64_t callee, uint64_t after);

/* Why a probe cannot go on the instruction, to follow "it is": "a jump label". NULL if it can. */
const char *lp_code_refusal(struct lp_code *code, const struct lp_instruction *instruction);

/* The same for all of the kernel's function at the address: "in init text, which is freed after boot". */
const char *lp_code_function_refusal(struct lp_code *code, const struct lp_body *body, uint64_t link_address);

struct lp_addresses {
	LP_ITEMS(uint64_t);
};

/* Appends the functions that an IFUNC's resolver may pick. */
void lp_code_implementations(struct lp_code *code, struct lp_index *index, uint64_t resolver,
			     struct lp_addresses *implementations);

/* A USDT mark. The strings are the binary's. */
struct lp_mark {
	const char *provider, *name, *arguments;
	uint64_t link_address, semaphore;
};

struct lp_marks {
	LP_ITEMS(struct lp_mark);
};

void lp_binary_marks(struct lp_binary *binary, struct lp_marks *marks);
