/*
 * A walk is a program for a small machine that runs in the kernel at a hit. It does what a term cannot: it loops, and
 * calls itself. It either finds one word, such as the address of a map's entry, or writes a whole value on a tape.
 *
 * BPF interprets it, so the verifier sees the same few hundred instructions whatever the types are, and a budget of
 * steps bounds the time that a hit takes whatever the target's memory holds.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How much of a value a walk takes. */
struct lp_limits {
	unsigned int elements; /* of one container */
	unsigned int depth;    /* of containers in containers */
	unsigned int bytes;    /* of all the tapes of a hit */
	unsigned int pointers; /* that are followed one after another */
};

enum {
	LP_DEFAULT_ELEMENTS = 256,
	LP_MAX_ELEMENTS = 16384,
	LP_DEFAULT_DEPTH = 8,
	LP_MAX_DEPTH = 16,
	LP_DEFAULT_BYTES = 16384,
	LP_MAX_BYTES = 45056, /* which leaves room for the rest of a hit in a record of 64 KB */
	LP_MAX_POINTERS = 16,
};

/* The limits with the default in place of each 0. */
struct lp_limits lp_limits_in_force(struct lp_limits limits);

/* A register's number is either global, or LP_WALK_LOCAL plus its place in the running routine's frame. */
enum {
	LP_WALK_ZERO,
	LP_WALK_RESULT,
	LP_WALK_FIRST_ANCESTOR, /* the addresses on the way to the object that is being shown */
	LP_WALK_FIRST_INPUT = LP_WALK_FIRST_ANCESTOR + LP_MAX_POINTERS + 1,
	LP_WALK_GLOBALS = 64,
	LP_WALK_FRAME_SIZE = 64,
	LP_WALK_LOCAL = 128,
	LP_WALK_REGISTERS = 512,
};

enum { LP_WALK_MAX_COPY = 4096 };

/* x is register a, and y is register b plus the number. */
enum lp_walk_operation {
	LP_WALK_STOP,
	LP_WALK_ADD, /* these set register `to` */
	LP_WALK_SUBTRACT,
	LP_WALK_MULTIPLY,
	LP_WALK_DIVIDE,
	LP_WALK_REMAINDER,
	LP_WALK_AND,
	LP_WALK_OR,
	LP_WALK_XOR,
	LP_WALK_SHIFT_LEFT,
	LP_WALK_SHIFT_RIGHT,
	LP_WALK_SHIFT_RIGHT_SIGNED,
	LP_WALK_IF_EQUAL, /* these jump to the target */
	LP_WALK_IF_NOT_EQUAL,
	LP_WALK_IF_BELOW,
	LP_WALK_IF_NOT_ABOVE,
	LP_WALK_IF_LESS,
	LP_WALK_IF_NOT_GREATER,
	LP_WALK_LOAD, /* `size` bytes at y. It jumps if they cannot be read, and so do the two copies. */
	LP_WALK_CALL, /* the callee's frame starts `size` registers on, and its first says where to return */
	LP_WALK_RETURN,
	LP_WALK_PUT,	     /* the token, and the low `size` bytes of y */
	LP_WALK_COPY,	     /* the token, a 16-bit count, and x bytes at y */
	LP_WALK_COPY_STRING, /* the same, but only up to a NUL */
};

struct lp_walk_instruction {
	uint64_t number;
	uint32_t target;
	uint16_t token;
	uint8_t operation, size, to, a, b;
	uint8_t unused[5];
};

struct lp_walk_program {
	const struct lp_walk_instruction *instructions;
	size_t count;
	uint32_t most_steps;
	uint32_t tape_size; /* 0 for one that only finds a word */
};

/*
 * A tape is a value in prefix order, as 16-bit tokens. All but these few stand for a label: an item of the walked
 * recipe, which says what follows. A tape that ends early, for want of room or of steps, cuts all that is open.
 */
enum lp_tape_token {
	LP_TOKEN_END,	 /* of an array or a struct */
	LP_TOKEN_CUT,	 /* the same, but there is more of it */
	LP_TOKEN_BROKEN, /* the same, but its items are not to be trusted: the next value stands for it */
	LP_TOKEN_NOTHING,
	LP_TOKEN_FIRST_LABEL,
	LP_MAX_LABELS = UINT16_MAX - LP_TOKEN_FIRST_LABEL,
};
