/* A processor's ABI, beyond its registers. */
#pragma once

#include "operand.h"

#include "internal/dwarf/arch.h"

enum { LP_MAX_GO_REGISTERS = 16 };

/* errno is at an offset from the thread pointer: a constant, or the one that the loader put into a slot. */
struct lp_errno_place {
	int64_t offset;
	uint64_t slot; /* a link address, or 0 */
};

/* All 0 where it is not known. glibc stores a pointer mixed with a secret: the thread's, and then rotated to the left,
 * or a global one. */
struct lp_jump_buffer {
	unsigned int stack_pointer_offset, secret_offset, rotation;
	const char *secret_symbol;
};

/* The first bytes of some instructions, as a little-endian number. */
struct lp_code_pattern {
	uint64_t bytes;
	unsigned int bits;
};

struct lp_abi {
	/* x86-64 sorts each word of a struct by its members; arm64 uses vector registers only if all are floats. */
	bool splits_structs;
	bool returns_result_address; /* of a result in memory, which then also takes the first argument register */
	unsigned int result_address_register; /* otherwise, where the caller passes that address */
	bool has_x87_long_double;

	unsigned int goroutine_register;
	unsigned int go_registers[LP_MAX_GO_REGISTERS], go_register_count, go_float_register_count;

	unsigned int thread_block_gap; /* between the thread pointer and the program's block; 0 if that lies below */
	int glibc_vector_offset,
		musl_vector_offset;  /* from the thread pointer to the pointer to the vector of blocks */
	bool omits_thread_locations; /* compilers do, from DWARF */
	unsigned int got_relocation, plt_relocation, ifunc_relocation;
	unsigned int thread_offset_relocation, thread_module_relocation, thread_descriptor_relocation;

	/* Either function may start with a landing pad of 4 bytes. */
	struct lp_code_pattern fixed_resolver; /* of a descriptor whose argument is an offset from the thread pointer */
	struct lp_code_pattern landing_pad,
		generation_load[2]; /* in __tls_get_addr, up to its distance from the generation */

	/* The GOT slot that a jump of the PLT reads, if one starts at these bytes; or 0. */
	uint64_t (*plt_slot)(struct lp_cursor code, uint64_t link_address);

	/* From the code of __errno_location(). NULL where no probe can read the thread pointer. */
	bool (*find_errno)(struct lp_bytes function, uint64_t link_address, struct lp_errno_place *ret);
	struct lp_jump_buffer jump_buffer;

	const char *other_registers[5]; /* that tracefs can fetch, though DWARF never names them; up to a NULL */

	/* The assembler's names for each register and its low parts, as USDT notes have them. */
	lp_parse_register_fn *parse_register;
	bool (*take_operand)(const char **text, struct lp_operand *operand);
};

bool lp_take_x86_operand(const char **text, lp_parse_register_fn *parse, struct lp_operand *operand);

static inline bool lp_is_register_name(const char *name, size_t length, const char *word)
{
	return strlen(word) == length && memcmp(name, word, length) == 0;
}

/* A letter, a number, and perhaps one of the suffixes. */
static inline bool lp_parse_numbered_register(const char *name, size_t length, const char *suffixes,
					      unsigned int *number)
{
	char *end;

	*number = strtoul(name + 1, &end, 10);
	return end > name + 1 && (end == name + length || (end + 1 == name + length && strchr(suffixes, *end)));
}
