/*
 * A tracepoint's print format: printf conversions over C expressions. libtraceevent parses and runs these on trust, on
 * one thread, and a damaged one crashes it. So the part that tracepoints commonly use is done here.
 */
#pragma once

#include "payload.h"

enum lp_print_operation {
	LP_NODE_NUMBER,
	LP_NODE_STRING,
	LP_NODE_FIELD,
	LP_NODE_INDEX,
	LP_NODE_CAST, /* number is the width in bits; text is NULL for an unsigned type */
	LP_NODE_UNARY,
	LP_NODE_BINARY,
	LP_NODE_CHOICE,
	LP_NODE_FLAGS,	  /* operands[1] is a table; text is the separator */
	LP_NODE_SYMBOLIC, /* likewise */
	LP_NODE_ROW,	  /* of a table: number and text; operands[0] is the next row */
};

struct lp_print_node {
	enum lp_print_operation operation;
	uint64_t number;
	const char *text; /* a string, or an operator's spelling */
	const struct lp_payload_field *field;
	const struct lp_print_node *operands[3];
	unsigned int depth;
};

/* Some text, and then perhaps a conversion. */
struct lp_print_piece {
	const char *text;
	const char *conversion; /* for printf, with a long long or a string */
	char letter, extension; /* 'p' and 'S' in %pS */
	unsigned int bits;
	const struct lp_print_node *argument;
	const struct lp_print_piece *next;
};

/* NULL for a format that uses anything else. */
const struct lp_print_piece *lp_parse_print_format(const char *text, const struct lp_payload_layout *layout,
						   struct lp_arena *arena);

/* print_numbers.c */
struct lp_printing {
	struct lp_worker *worker; /* NULL for a constant */
	bool has_failed;
};

uint64_t lp_print_node_number(struct lp_printing *printing, const struct lp_print_node *node);
struct lp_value lp_print_node_value(struct lp_printing *printing, const struct lp_print_node *node); /* of a field */
uint64_t lp_print_narrow(uint64_t number, unsigned int bits, bool is_signed);

/* fields.c */
const struct lp_payload_field *lp_payload_find_field(const struct lp_payload_layout *layout, const char *name);
struct lp_value lp_payload_value(const struct lp_payload_layout *layout, const struct lp_payload_field *field,
				 struct lp_bytes raw, struct lp_arena *arena);
