/* The fields of an arm64 instruction. */
#pragma once

#include "../instruction_set.h"
#include "arm64.h"

enum { SIZE = 4, FRAME_POINTER = 29, LINK_REGISTER, STACK_POINTER, ZERO_REGISTER = STACK_POINTER };

/* Where registers are named, as the architecture's manual calls the places. Rt is at RD, Rt2 at RA, and Rs at RM. */
enum register_field { RD = 0, RN = 5, RA = 10, RM = 16 };

static inline bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
	return (word & mask) == value;
}

static inline uint32_t field(uint32_t word, unsigned int shift, unsigned int bits)
{
	return word >> shift & ((1U << bits) - 1);
}

static inline int64_t signed_field(uint32_t word, unsigned int shift, unsigned int bits)
{
	return (int32_t)(word >> shift << (32 - bits)) >> (32 - bits);
}

static inline unsigned int register_at(uint32_t word, enum register_field place)
{
	return field(word, place, 5);
}

static inline uint32_t word_at(struct lp_bytes code)
{
	return lp_read_u32(&(struct lp_cursor){ .rest = code });
}

/* What an adr or an adrp at that address computes. */
static inline uint64_t relative_address(uint32_t word, uint64_t address)
{
	int64_t distance = signed_field(word, 5, 19) * 4 + field(word, 29, 2);

	return word >> 31 ? (address & ~0xfffULL) + distance * 4096 : address + distance;
}
