/*
 * Terms say how the machine computes one 64-bit word at a site. Locations, arguments and conditions all compile to
 * them, and tracefs fetches, filters, BPF programs and recipes are all made from them. They never change once made.
 *
 * A term can fail: a load from a bad address, a division by zero. Then so does every term that needs its value.
 */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/text.h"

/* A term that would be larger, counting shared parts each time, is unknown instead: recursion is safe. */
enum { LP_MAX_TERM_DEPTH = 200, LP_MAX_TERM_WEIGHT = 4096 };

/* Catalogs hold these numbers, so new kinds go at the end. Operands are called a, b and c. */
enum lp_term_kind {
	LP_TERM_UNKNOWN,	/* always fails; text is the reason */
	LP_TERM_CONSTANT,	/* number */
	LP_TERM_REGISTER,	/* number is its DWARF number; always a general register */
	LP_TERM_ADDRESS,	/* the run-time address of the link address in number */
	LP_TERM_THREAD_POINTER, /* the base of thread-local storage; in the kernel, this CPU's item of the table at link
				   address `number` */
	LP_TERM_RAW,		/* text is a fetch as the user wrote it: "+8(%si)" */
	LP_TERM_LOAD,		/* `size` bytes (1, 2, 4 or 8) at a, zero-extended */
	LP_TERM_FETCHED,	/* in recipes: fetch `number`, or `size` bytes at `offset` in it if it is a block */
	LP_TERM_LENGTH,		/* in recipes: the bytes in string fetch `number` with its NUL; 0 if the read failed */

	LP_TERM_ADD,
	LP_TERM_SUBTRACT,
	LP_TERM_MULTIPLY,
	LP_TERM_DIVIDE_SIGNED,
	LP_TERM_DIVIDE_UNSIGNED,
	LP_TERM_REMAINDER_SIGNED,
	LP_TERM_REMAINDER_UNSIGNED,
	LP_TERM_BIT_AND,
	LP_TERM_BIT_OR,
	LP_TERM_BIT_XOR,
	LP_TERM_SHIFT_LEFT, /* a count past 63 shifts everything out */
	LP_TERM_SHIFT_RIGHT_SIGNED,
	LP_TERM_SHIFT_RIGHT_UNSIGNED,
	LP_TERM_SIGN_EXTEND, /* the low b bits of a; b is a constant */

	/* These give 0 or 1. */
	LP_TERM_EQUAL,
	LP_TERM_NOT_EQUAL,
	LP_TERM_LESS_SIGNED,
	LP_TERM_LESS_UNSIGNED,
	LP_TERM_LESS_EQUAL_SIGNED,
	LP_TERM_LESS_EQUAL_UNSIGNED,
	LP_TERM_AND, /* as && : b is not needed if a is 0 */
	LP_TERM_OR,

	LP_TERM_SELECT,	 /* a ? b : c */
	LP_TERM_REQUIRE, /* b, but it fails if a is 0; text is the reason */

	/*
	 * Whether the string at a equals text, or matches it as a glob (*, ? and [...]). It has b bytes, or ends at a
	 * NUL where b is NULL. `size`, unless 0, says that it is in an array of that many bytes.
	 * In recipes, a is the LP_TERM_FETCHED that holds the string itself.
	 */
	LP_TERM_STRING_EQUAL,
	LP_TERM_STRING_GLOB,

	/* Words that hold the bits of doubles. The comparisons give 0 or 1. */
	LP_TERM_REAL_ADD,
	LP_TERM_REAL_SUBTRACT,
	LP_TERM_REAL_MULTIPLY,
	LP_TERM_REAL_DIVIDE,
	LP_TERM_REAL_EQUAL,
	LP_TERM_REAL_LESS,
	LP_TERM_REAL_LESS_EQUAL,
	LP_TERM_REAL_FROM_SIGNED,
	LP_TERM_REAL_FROM_UNSIGNED,
	LP_TERM_REAL_FROM_SINGLE,
	LP_TERM_REAL_TO_SIGNED,
	LP_TERM_REAL_TO_SINGLE,

	LP_TERM_PREFIX,	    /* in recipes, as text: the first b bytes of the block that a fetched */
	LP_TERM_SHOWS_PAGE, /* in recipes: whether block c, read at b, has a byte that is not 0 in the page of a */
	LP_TERM_CARRIED,    /* in fetches: word `number` that the entry of the call with frame a left in the kernel */

	LP_TERM_WALK, /* the result of a program (walk.h); a is the list of its inputs, and number tells it from others
		       */
	LP_TERM_LIST, /* a, and then the list b, which ends with a constant */
	LP_TERM_VARIABLE, /* while a walk is written: its register `number` */

	LP_TERM_CONTEXT,   /* number is an enum lp_context_word */
	LP_TERM_OTHERWISE, /* in fetches: a, or b where that fails */

	LP_TERM_VECTOR, /* 64-bit word `number` of the vector registers, which have two each; reading it can fail */
};

enum { LP_TERM_KIND_COUNT = LP_TERM_VECTOR + 1 };

/* Catalogs hold these numbers too. Every hit has the first three, so they need no fetch. */
enum lp_context_word {
	LP_CONTEXT_CLOCK, /* in nanoseconds; only differences mean something */
	LP_CONTEXT_PID,	  /* as lineprobe's own namespace numbers it */
	LP_CONTEXT_TID,
	LP_CONTEXT_TASK,       /* tells threads apart, in any namespace */
	LP_CONTEXT_CODE_START, /* the run-time extent of the code of the process's program */
	LP_CONTEXT_CODE_END,
};

/* When a register or memory is read. Only the hit of a helper event at the function's entry knows the past. */
enum lp_moment {
	LP_NOW,
	LP_ENTRY_VALUE, /* on entry; what it points to is read now */
	LP_ON_ENTRY,	/* on entry, and so is what it points to */
	LP_PARAMETER,	/* on entry, and what it points to is an entry value: the address of a parameter */
};

struct lp_term {
	enum lp_term_kind kind;
	enum lp_moment moment; /* of a leaf or a load; otherwise the largest of its operands' */
	bool needs_entry;      /* some part of it is not read now, so the kernel alone cannot compute it */
	bool is_mapped;	       /* an address in the frame or in the binary: a load from it cannot fail */
	bool is_user;	       /* for a kprobe, an address in user memory */
	uint32_t size, offset;
	uint32_t depth, weight;
	uint64_t number;
	const char *text; /* borrowed */
	const struct lp_walk_program *program;
	const struct lp_term *a, *b, *c;
};

/*
 * Makes any term from its kind, operands and own fields. Constants are folded, a constant operand of a commutative
 * operator ends up in b, x - 1 becomes x + -1, and an operator with an unknown operand that it needs is that operand.
 */
const struct lp_term *lp_term_new(struct lp_arena *arena, struct lp_term term);

const struct lp_term *lp_term_unknown(struct lp_arena *arena, const char *reason);
const struct lp_term *lp_term_constant(struct lp_arena *arena, uint64_t number);
const struct lp_term *lp_term_context(struct lp_arena *arena, enum lp_context_word word);
const struct lp_term *lp_term_load(struct lp_arena *arena, const struct lp_term *address, unsigned int size);
const struct lp_term *lp_term_word_at(struct lp_arena *arena, const struct lp_term *base, int64_t offset);
const struct lp_term *lp_term_unary(struct lp_arena *arena, enum lp_term_kind kind, const struct lp_term *a);
const struct lp_term *lp_term_binary(struct lp_arena *arena, enum lp_term_kind kind, const struct lp_term *a,
				     const struct lp_term *b);
const struct lp_term *lp_term_with(struct lp_arena *arena, enum lp_term_kind kind, const struct lp_term *a, uint64_t b);
const struct lp_term *lp_term_select(struct lp_arena *arena, const struct lp_term *test, const struct lp_term *then,
				     const struct lp_term *otherwise);

/* The low bits of a, extended to a word. Unsigned, that is an LP_TERM_BIT_AND, unless it changes nothing. */
const struct lp_term *lp_term_extend(struct lp_arena *arena, const struct lp_term *a, unsigned int bits,
				     bool is_signed);

/* Splits a constant off a sum: the term is the result plus *offset. */
const struct lp_term *lp_term_base(const struct lp_term *term, int64_t *offset);

/* b, but it fails for that reason where the test is 0. */
const struct lp_term *lp_term_require(struct lp_arena *arena, const struct lp_term *test, const struct lp_term *b,
				      const char *reason);

/* What takes a part's place, or NULL to go on into its operands. An address is where a load or a string test reads. */
typedef const struct lp_term *lp_term_replacer(void *context, const struct lp_term *part, bool is_address);

/* Makes the term anew with some parts replaced, outermost first and from a to c. NULL stays NULL. */
const struct lp_term *lp_term_replace(struct lp_arena *arena, const struct lp_term *term, lp_term_replacer *replacer,
				      void *context);

static inline bool lp_term_has(const struct lp_term *term, enum lp_term_kind kind)
{
	return term && (term->kind == kind || lp_term_has(term->a, kind) || lp_term_has(term->b, kind) ||
			lp_term_has(term->c, kind));
}

static inline bool lp_term_reads_vectors(const struct lp_term *term)
{
	return lp_term_has(term, LP_TERM_VECTOR);
}

/* Whether it is one of the machine's own words, as a register or memory holds it. */
static inline bool lp_term_is_read(const struct lp_term *term)
{
	return term->kind == LP_TERM_REGISTER || term->kind == LP_TERM_VECTOR || term->kind == LP_TERM_LOAD;
}

bool lp_term_equal(const struct lp_term *a, const struct lp_term *b);
