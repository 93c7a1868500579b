/*
 * What registers are known to hold along one path. An arm64 instruction has no room for an address, a switch's table or
 * a far slot of the frame, so it takes several to name one.
 */
#pragma once

#include "internal/dwarf/instructions.h"

/* A switch goes to base + (entry << shift). */
struct lp_jump_table {
	uint64_t address, base;
	uint32_t count;	    /* 0 if no test bounds the index */
	uint8_t entry_size; /* 0 for no table */
	uint8_t shift;
	bool is_signed;
};

enum lp_known_kind {
	LP_KNOWN_NOTHING,
	LP_KNOWN_NUMBER,
	LP_KNOWN_PAGE,	   /* the upper part of an address */
	LP_KNOWN_IN_FRAME, /* the number counts from the CFA */
	LP_KNOWN_BELOW,	   /* the number */
	LP_KNOWN_LOADED,   /* from the number */
	LP_KNOWN_ENTRY,	   /* of the table */
	LP_KNOWN_CASE,	   /* that an entry of the table leads to */
};

struct lp_known {
	enum lp_known_kind kind;
	uint64_t number;
	struct lp_jump_table table;
};

struct lp_known_registers {
	struct lp_known registers[LP_MAX_REGISTERS];
	struct {
		bool is_known;
		uint8_t left;
		uint32_t right;
	} comparison; /* that the flags are of */
};

/* An instruction on the path, and what the path adds to it. */
struct lp_followed {
	struct lp_instruction *instruction; /* gets its reference */
	bool is_taken;			    /* for a branch, which way the path goes */
	bool is_use_refined;		    /* the access in `use` now counts from the stack or frame pointer */
	struct lp_register_use use;
	struct lp_jump_table table;
};

enum { LP_LONGEST_EXCLUSIVE_SEQUENCE = 48 }; /* in bytes */
