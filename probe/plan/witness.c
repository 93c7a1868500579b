/*
 * Telling a value from a failed read where the kernel does not say, as tracefs does not. A uprobe then records zeros. A
 * kprobe records whatever its buffer held, and so does a uprobe when a pointer on the way could not be read.
 *
 * So a byte that is not 0 proves that its page can be read, and a witness is a block of a uprobe's neighbours in which
 * to look for one. A kprobe relies on where its pointers lead.
 */
#include "lower.h"

enum { WORD = 8, PAGE = 4096, WITNESS_STEP = 64, WITNESS_MARGIN = 32, MAX_ERRNO = 4095 };

#define LOWEST_KERNEL_ADDRESS UINT64_C(0xff00000000000000)

static const struct lp_term *both(struct lp_arena *arena, const struct lp_term *a, const struct lp_term *b)
{
	return a->kind == LP_TERM_CONSTANT && a->number ? b : lp_term_binary(arena, LP_TERM_AND, a, b);
}

static const struct lp_term *either(struct lp_arena *arena, const struct lp_term *a, const struct lp_term *b)
{
	return b->kind == LP_TERM_UNKNOWN ? a : lp_term_binary(arena, LP_TERM_OR, a, b);
}

static const struct lp_term *is_at_least(struct lp_arena *arena, const struct lp_term *term, uint64_t least)
{
	return lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, lp_term_constant(arena, least), term);
}

/* The pointer that an address is an offset from, over fetches. */
static const struct lp_term *fetch_base(struct lp_lowering *lowering, const struct lp_term *address, int64_t *offset)
{
	const struct lp_term *base = lp_term_base(address, offset);

	if (base->kind == LP_TERM_CONSTANT || base->kind == LP_TERM_ADDRESS)
		return base;
	return lp_fetch_unchecked(lowering, (struct lp_fetch){ LP_FETCH_NUMBER, base, WORD, 0, "x64" },
				  LP_ROLE_WITNESS);
}

/* Not 0 if every pointer on the way to an address was read, and is of a kind that can be followed. */
static const struct lp_term *is_reached(struct lp_lowering *lowering, const struct lp_term *address)
{
	struct lp_arena *arena = lowering->arena;
	int64_t offset;

	if (address->is_mapped)
		return lp_term_constant(arena, true);

	const struct lp_term *base = lp_term_base(address, &offset), *pointer = fetch_base(lowering, address, &offset);
	const struct lp_term *way =
		base->kind == LP_TERM_LOAD ? is_reached(lowering, base->a) : lp_term_constant(arena, true);

	if (!lp_target_is_in_kernel(lowering->planner->target) || address->is_user)
		return both(arena, way, is_at_least(arena, pointer, offset < PAGE ? PAGE : base->kind == LP_TERM_LOAD));
	return both(arena, way,
		    both(arena, is_at_least(arena, pointer, LOWEST_KERNEL_ADDRESS),
			 lp_term_with(arena, LP_TERM_LESS_UNSIGNED, pointer, -MAX_ERRNO)));
}

const struct lp_term *lp_witness_string(struct lp_lowering *lowering, const struct lp_term *address)
{
	int64_t offset;
	const struct lp_term *base = lp_term_base(address, &offset);

	if (base->kind != LP_TERM_LOAD || base->a->is_mapped)
		return lp_term_constant(lowering->arena, true);
	return is_reached(lowering, lp_target_is_in_kernel(lowering->planner->target) ? base->a : address);
}

static const struct lp_term *fetch_address(struct lp_lowering *lowering, const struct lp_term *address, int64_t further)
{
	int64_t offset;
	const struct lp_term *base = fetch_base(lowering, address, &offset);

	return lp_term_with(lowering->arena, LP_TERM_ADD, base, (uint64_t)offset + further);
}

static const struct lp_term *shows_page(struct lp_arena *arena, const struct lp_term *byte, const struct lp_term *start,
					const struct lp_term *block)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_SHOWS_PAGE, .a = byte, .b = start, .c = block });
}

/* Not 0 if the byte so far past an address is known to be readable. Near bytes share their witness. */
static const struct lp_term *is_witnessed(struct lp_lowering *lowering, const struct lp_term *address,
					  uint32_t distance)
{
	struct lp_arena *arena = lowering->arena;
	const struct lp_section *zeros = lp_binary_section_named(lowering->planner->target->binary, ".bss");
	int64_t offset;

	lp_term_base(address, &offset);

	int64_t start = distance - (int64_t)(((uint64_t)offset + distance) % WITNESS_STEP) - WITNESS_MARGIN;
	unsigned int words = (WITNESS_STEP + 2 * WITNESS_MARGIN) / WORD;
	struct lp_fetch witness = { LP_FETCH_BLOCK, lp_term_with(arena, LP_TERM_ADD, address, start), WORD, words,
				    lp_arena_format(arena, "x64[%u]", words) };
	const struct lp_term *byte = fetch_address(lowering, address, distance);
	const struct lp_term *proof = shows_page(arena, byte, fetch_address(lowering, address, start),
						 lp_fetch_unchecked(lowering, witness, LP_ROLE_WITNESS));

	if (!zeros)
		return proof;

	const struct lp_term *bss =
		lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_ADDRESS, .number = zeros->link_address });

	return either(arena, proof,
		      lp_term_with(arena, LP_TERM_LESS_UNSIGNED, lp_term_binary(arena, LP_TERM_SUBTRACT, byte, bss),
				   zeros->size));
}

static const struct lp_term *rest_of_page(struct lp_arena *arena, const struct lp_term *address)
{
	return lp_term_binary(arena, LP_TERM_SUBTRACT, lp_term_constant(arena, PAGE),
			      lp_term_with(arena, LP_TERM_BIT_AND, address, PAGE - 1));
}

/* A block is smaller than a page, so it was read whole, up to the end of its first page, or not at all. */
static const struct lp_term *size_read(struct lp_lowering *lowering, const struct lp_term *address,
				       const struct lp_fetch *fetch, const struct lp_term *block)
{
	struct lp_arena *arena = lowering->arena;
	const struct lp_arch *arch = lowering->planner->target->arch;
	uint32_t size = lp_fetch_bytes(fetch);
	const struct lp_term *start = fetch_address(lowering, address, 0), *part = rest_of_page(arena, start), *ends[2];

	if (!(arch->kernel ?: arch)->copies_up_to_fault)
		part = lp_term_with(arena, LP_TERM_BIT_AND, part, -(uint64_t)fetch->size);
	for (size_t i = 0; i < LP_COUNT(ends); i++)
		ends[i] =
			either(arena, shows_page(arena, fetch_address(lowering, address, i * (size - 1)), start, block),
			       is_witnessed(lowering, address, i * (size - 1)));
	return lp_term_select(arena, ends[0], lp_term_select(arena, ends[1], lp_term_constant(arena, size), part),
			      lp_term_constant(arena, 0));
}

/* A kprobe cannot wait for a page of a process. Only a string tells that it was absent: its length is 0. */
static const struct lp_term *user_size_read(struct lp_lowering *lowering, const struct lp_term *address)
{
	struct lp_arena *arena = lowering->arena;

	if (!lp_may_fetch_string(lowering, address, LP_ROLE_WITNESS))
		return lp_term_unknown(arena, LP_NEEDS_BPF);

	struct lp_term length = *lp_fetch_unchecked(lowering, lp_string_at(address), LP_ROLE_WITNESS);

	if (length.kind == LP_TERM_FETCHED)
		length.kind = LP_TERM_LENGTH;
	return lp_term_select(arena, lp_term_new(arena, length),
			      rest_of_page(arena, fetch_address(lowering, address, 0)), lp_term_constant(arena, 0));
}

struct lp_read_check lp_witness_read(struct lp_lowering *lowering, const struct lp_fetch *fetch,
				     const struct lp_term *address, const struct lp_term *value)
{
	struct lp_read_check check = { .is_reached = is_reached(lowering, address), .reason = LP_BAD_POINTER };
	uint32_t size = lp_fetch_bytes(fetch);

	if (lp_target_is_in_kernel(lowering->planner->target)) {
		check.size =
			address->is_user ? user_size_read(lowering, address) : lp_term_constant(lowering->arena, size);
		return check;
	}
	check.reason = "zero or unreadable, which only BPF can tell apart";
	check.size = fetch->kind == LP_FETCH_BLOCK
			     ? size_read(lowering, address, fetch, value)
			     : either(lowering->arena, value, is_witnessed(lowering, address, size - 1));
	return check;
}
