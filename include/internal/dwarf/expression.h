/* The source-language expressions of arguments and conditions, parsed. Nothing here knows a type or a binary. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/error.h"

/* No tree is deeper than this, so it is safe to walk one by recursion. */
enum { LP_MAX_EXPRESSION_DEPTH = 128, LP_MAX_EXPRESSION_LENGTH = 4096 };

enum lp_expression_kind {
	LP_EXPRESSION_NAME,	/* name: a variable or an enumerator, perhaps qualified (shop::Cart::limit, ::total) */
	LP_EXPRESSION_RETVAL,	/* $retval */
	LP_EXPRESSION_DURATION, /* $duration */
	LP_EXPRESSION_INTEGER,	/* integer; also 'c', true, false, NULL, nullptr, and 10ms in nanoseconds */
	LP_EXPRESSION_FLOAT,	/* real */
	LP_EXPRESSION_STRING,	/* string, with its escapes undone; it holds no NUL */
	LP_EXPRESSION_MEMBER,	/* left.name; the name of a Rust tuple's member is its number: "0" */
	LP_EXPRESSION_ARROW,	/* left->name */
	LP_EXPRESSION_INDEX,	/* left[right] */
	LP_EXPRESSION_DEREFERENCE, /* *left */
	LP_EXPRESSION_ADDRESS,	   /* &left */
	LP_EXPRESSION_ENTRY,	   /* $entry(left) */
	LP_EXPRESSION_UNARY,	   /* op left */
	LP_EXPRESSION_BINARY,	   /* left op right */
	LP_EXPRESSION_CHOICE,	   /* left ? A : B; right is the pair of those */
	LP_EXPRESSION_SLICE,	   /* left[A..B]; likewise */
	LP_EXPRESSION_PAIR,	   /* left and right */
	LP_EXPRESSION_CAST,	   /* (name)left */
	LP_EXPRESSION_SIZE,	   /* sizeof(left), or without a left sizeof(name) */
	LP_EXPRESSION_LENGTH,	   /* len(left) */
	LP_EXPRESSION_MACRO_CALL,  /* name(...), whose arguments are only in the text */
	LP_EXPRESSION_PID,	   /* $pid */
	LP_EXPRESSION_TID,	   /* $tid */
	LP_EXPRESSION_GOID,	   /* $goid */
	LP_EXPRESSION_CALLER,	   /* $caller */
	LP_EXPRESSION_WITHIN,	   /* $within(name) */
};

enum lp_operator {
	LP_OP_NEGATE,
	LP_OP_NOT,
	LP_OP_COMPLEMENT,
	LP_OP_MULTIPLY,
	LP_OP_DIVIDE,
	LP_OP_REMAINDER,
	LP_OP_ADD,
	LP_OP_SUBTRACT,
	LP_OP_SHIFT_LEFT,
	LP_OP_SHIFT_RIGHT,
	LP_OP_LESS,
	LP_OP_LESS_EQUAL,
	LP_OP_GREATER,
	LP_OP_GREATER_EQUAL,
	LP_OP_EQUAL,
	LP_OP_NOT_EQUAL,
	LP_OP_GLOB, /* its right side is always a string */
	LP_OP_BIT_AND,
	LP_OP_BIT_XOR,
	LP_OP_BIT_OR,
	LP_OP_AND,
	LP_OP_OR,
};

/* A constant, with the type that C gives it: 1 is 4 bytes and signed, 0xffffffff and 1u are unsigned, 1L is 8. */
struct lp_integer_literal {
	uint64_t bits; /* never negative: -1 is a negation */
	uint8_t size;
	bool is_signed;
};

struct lp_expression {
	enum lp_expression_kind kind;
	enum lp_operator op;
	const struct lp_expression *left, *right;
	union {
		const char *name, *string;
		struct lp_integer_literal integer;
		struct {
			double real;
			bool is_single; /* 0.1f */
		};
	};
	bool is_call;	    /* a member with an empty () after it: v.size() */
	const char *text;   /* the whole of this node as it was written, for messages */
	size_t column;	    /* where a caret belongs, from 1: on the name, the member, the constant or the operator */
	unsigned int depth; /* 1 for a leaf */
};

/*
 * Both parse text from *position on, and leave it after what they took; error columns count from the start of text.
 * An argument ends at the first character that cannot continue it. A condition takes the rest of the text.
 */
struct lp_error *lp_parse_argument(const char *text, size_t *position, struct lp_arena *arena,
				   const struct lp_expression **ret);
struct lp_error *lp_parse_enclosed(const char *text, size_t *position, struct lp_arena *arena,
				   const struct lp_expression **ret); /* an argument that blanks do not end */
struct lp_error *lp_parse_condition(const char *text, size_t *position, struct lp_arena *arena,
				    const struct lp_expression **ret);

/* Whether the text starts with a $ word of expressions, rather than one of the kernel's. */
bool lp_is_expression_word(const char *text);

bool lp_expression_mentions(const struct lp_expression *expression, enum lp_expression_kind kind); /* NULL does not */

/* What its value is called: the last member, or else the variable. NULL for what is computed from several. */
const char *lp_expression_name(const struct lp_expression *expression);

const char *lp_operator_text(enum lp_operator op);

static inline bool lp_operator_is_comparison(enum lp_operator op)
{
	return op >= LP_OP_LESS && op <= LP_OP_NOT_EQUAL;
}
