/*
 * What an arm64 instruction does with registers and memory, read from its bits: capstone 4 lacks the atomics and
 * pointer authentication, and takes the first operand of a comparison for a result.
 */
#include "encoding.h"

enum { ARGUMENTS = 0x1ff, RESULTS = 0x3 };

static const struct lp_register_use anything = { .read = UINT32_MAX, .vectors_read = UINT32_MAX };

/* Register 31 is the stack pointer in some places, and zero in the others. */
static uint32_t or_stack(uint32_t word, enum register_field place)
{
	return 1U << register_at(word, place);
}

static uint32_t or_zero(uint32_t word, enum register_field place)
{
	return or_stack(word, place) & ~(1U << ZERO_REGISTER);
}

static uint32_t vector(uint32_t word, enum register_field place)
{
	return or_stack(word, place);
}

/* It cannot trap, and leaves memory alone. */
static struct lp_register_use computes(uint32_t written, uint32_t read)
{
	return (struct lp_register_use){
		.read = read, .overwritten = written, .changed = written, .is_access_known = true, .is_plain = true
	};
}

static struct lp_register_use does_more(uint32_t written, uint32_t read)
{
	struct lp_register_use use = computes(written, read);

	use.is_plain = false;
	return use;
}

static struct lp_register_use sets_constant(uint32_t written)
{
	struct lp_register_use use = computes(written, 0);

	use.sets_constant = true;
	return use;
}

static unsigned int width(uint32_t word)
{
	return word >> 31 ? 64 : 32;
}

/* The source's low bits, plus a number. */
static struct lp_register_use adds(uint32_t target, uint32_t source, unsigned int bits, int64_t addend)
{
	if (!source)
		return sets_constant(target);

	struct lp_register_use use = computes(target, source);

	use.is_copy = !addend;
	if (target)
		use.sum = (struct lp_sum){ bits, __builtin_ctz(target), __builtin_ctz(source), addend };
	return use;
}

/* Any sum of 64 bits may be an address in the frame, unless it only moves the stack pointer. */
static struct lp_register_use taking_address(struct lp_register_use use, uint32_t word, int32_t offset, bool is_indexed)
{
	if (width(word) == 64 && use.changed && use.changed != 1U << STACK_POINTER)
		use.access = (struct lp_access){
			.takes_address = true, .is_indexed = is_indexed, .base = register_at(word, RN), .offset = offset
		};
	return use;
}

static struct lp_register_use of_bit_field(uint32_t word)
{
	enum { INSERT = 1 };
	uint32_t target = or_zero(word, RD), source = or_zero(word, RN), bits = field(word, 10, 6) + 1;

	if (field(word, 29, 2) == INSERT) {
		struct lp_register_use use = computes(target, source | target);

		use.overwritten = 0;
		return use;
	}
	if (field(word, 16, 6) == 0 && (bits == 8 || bits == 16 || bits == 32)) /* sxtw, uxtb */
		return adds(target, source, bits, 0);
	return computes(target, source);
}

static struct lp_register_use with_constant(uint32_t word)
{
	bool sets_flags = field(word, 29, 1);

	switch (field(word, 23, 3)) {
	case 0 ... 1: /* adr, adrp */
		return sets_constant(or_zero(word, RD));
	case 2: { /* add, sub */
		int32_t number = (int32_t)field(word, 10, 12) << 12 * field(word, 22, 1);

		number = field(word, 30, 1) ? -number : number;
		return taking_address(adds(sets_flags ? or_zero(word, RD) : or_stack(word, RD), or_stack(word, RN),
					   width(word), number),
				      word, number, false);
	}
	case 4: { /* and, orr, eor */
		uint32_t target = field(word, 29, 2) == 3 ? or_zero(word, RD) : or_stack(word, RD);

		return or_zero(word, RN) ? computes(target, or_zero(word, RN)) : sets_constant(target);
	}
	case 5: /* movk, or movz and movn */
		return field(word, 29, 2) == 3 ? computes(or_zero(word, RD), or_zero(word, RD))
					       : sets_constant(or_zero(word, RD));
	case 6:
		return of_bit_field(word);
	case 7: /* extr */
		return computes(or_zero(word, RD), or_zero(word, RN) | or_zero(word, RM));
	default:
		return anything;
	}
}

static struct lp_register_use with_registers(uint32_t word)
{
	uint32_t target = or_zero(word, RD), first = or_zero(word, RN), second = or_zero(word, RM);

	if (matches(word, 0x7fe0ffe0, 0x2a0003e0)) /* mov */
		return adds(target, second, width(word), 0);
	if (matches(word, 0x1fe00000, 0x0b200000)) { /* add and sub, of an extended register */
		struct lp_register_use use =
			computes(field(word, 29, 1) ? target : or_stack(word, RD), or_stack(word, RN) | second);

		return taking_address(use, word, 0, true);
	}
	if (matches(word, 0x1fe00000, 0x1a400000)) /* ccmp */
		return computes(0, first | (field(word, 11, 1) ? 0 : second));
	if (matches(word, 0x7fff0000, 0x5ac10000)) /* pacia, autia */
		return does_more(target, target | or_stack(word, RN));
	if (matches(word, 0x7fff0000, 0x5ac00000)) /* rev, clz */
		return computes(target, first);
	if (matches(word, 0x1f400000, 0x1b000000)) /* madd */
		return computes(target, first | second | or_zero(word, RA));
	if (matches(word, 0x1fe00000, 0x1a000000) && field(word, 10, 6)) /* rmif, setf */
		return computes(0, first);
	return computes(target, first | second); /* a division by zero gives 0 */
}

static struct lp_register_use with_vectors(uint32_t word)
{
	enum { DUPLICATE = 1, INSERT = 3, SIGNED_MOVE = 5, UNSIGNED_MOVE = 7 };
	bool is_conversion = matches(word, 0x7f20fc00, 0x1e200000) || matches(word, 0x7f200000, 0x1e000000);
	unsigned int copy = matches(word, 0xbfe08400, 0x0e000400) ? field(word, 11, 4) : 0, kind = field(word, 16, 3);
	bool is_from_general =
		is_conversion ? kind == 2 || kind == 3 || kind == 7 : copy == DUPLICATE || copy == INSERT;
	bool is_to_general = is_conversion ? !is_from_general : copy == SIGNED_MOVE || copy == UNSIGNED_MOVE;
	struct lp_register_use use = computes(is_to_general ? or_zero(word, RD) : 0, 0);

	if (is_from_general) {
		use.read = or_zero(word, RN);
		use.vectors_read = copy == INSERT ? vector(word, RD) : 0;
	} else if (matches(word, 0xff201c00, 0x1e201000) || matches(word, 0x9ff80400, 0x0f000400)) {
		use.vectors_read =
			matches(word, 0x9ff81400, 0x0f001400) ? vector(word, RD) : 0; /* orr, or a constant */
	} else if (matches(word, 0xff3ffc00, 0x1e204000) ||
		   (matches(word, 0xbfe0fc00, 0x0ea01c00) &&
		    register_at(word, RN) == register_at(word, RM))) { /* fmov, mov */
		use.vectors_read = vector(word, RN);
		use.is_copy = true;
	} else if (is_to_general || matches(word, 0xff207c00, 0x1e204000)) { /* fmov, fcvt, fsqrt */
		use.vectors_read = vector(word, RN);
	} else if (matches(word, 0xff203c00, 0x1e202000) || matches(word, 0xff200c00, 0x1e200400)) { /* fcmp, fccmp */
		use.vectors_read = vector(word, RN) | vector(word, RM);
		return use;
	} else {
		/* Many packed operations add to their result. */
		use.vectors_read = vector(word, RN) | vector(word, RM) |
				   (matches(word, 0xff000000, 0x1e000000)   ? 0
				    : matches(word, 0xff000000, 0x1f000000) ? vector(word, RA)
									    : vector(word, RD));
	}
	use.vectors_changed = is_to_general ? 0 : vector(word, RD);
	return use;
}

/* A load or a store, in whichever form. */
struct transfer {
	uint32_t data, index; /* the bits of registers */
	int32_t offset;
	uint8_t size;
	bool is_load, is_vector, is_several, updates_base, is_offset_after;
};

static struct lp_register_use of_transfer(uint32_t word, struct transfer transfer)
{
	uint32_t base = or_stack(word, RN), general = transfer.is_vector ? 0 : transfer.data & ~(1U << ZERO_REGISTER);
	struct lp_register_use use = computes((transfer.is_load ? general : 0) | (transfer.updates_base ? base : 0),
					      (transfer.is_load ? 0 : general) | base | transfer.index);

	if (transfer.is_vector)
		*(transfer.is_load ? &use.vectors_changed : &use.vectors_read) = transfer.data;
	use.is_copy = (general || transfer.is_vector) && !transfer.is_several && !transfer.updates_base;
	use.access = (struct lp_access){ .reads = transfer.is_load,
					 .writes = !transfer.is_load,
					 .is_indexed = transfer.index,
					 .base = register_at(word, RN),
					 .size = transfer.size,
					 .offset = transfer.is_offset_after ? 0 : transfer.offset };
	use.memory = transfer.index ? LP_MEMORY_COMPUTED : LP_MEMORY_BASED;
	if (transfer.updates_base)
		use.sum = (struct lp_sum){ 64, use.access.base, use.access.base, transfer.offset };
	/* A store that moves the stack pointer is taken for a push. */
	use.is_plain = transfer.is_load || !transfer.is_offset_after || use.access.base != STACK_POINTER;
	return use;
}

/* An atomic, or half of one. */
static struct lp_register_use of_update(uint32_t word, uint32_t written, uint32_t read, unsigned int size)
{
	struct lp_register_use use = does_more(written, read | or_stack(word, RN));

	use.access = (struct lp_access){ .reads = true, .writes = true, .base = register_at(word, RN), .size = size };
	return use;
}

static struct lp_register_use of_ordered(uint32_t word)
{
	bool is_exclusive = !field(word, 23, 1), is_load = field(word, 22, 1), is_double = field(word, 21, 1);
	uint32_t data = or_zero(word, RD), other = or_zero(word, RM);
	unsigned int size = 1 << field(word, 30, 2);

	if (!is_exclusive && !is_double) /* ldar, stlr */
		return of_transfer(word, (struct transfer){ data, .size = size, .is_load = is_load });
	if (!is_exclusive) /* cas */
		return of_update(word, other, data | other, size);
	if (is_double && size < sizeof(uint32_t)) /* casp */
		return anything;
	data |= is_double ? or_zero(word, RA) : 0;

	struct lp_register_use use = of_update(word, is_load ? data : other, is_load ? 0 : data, size << is_double);

	use.access.reads = is_load;
	use.access.writes = !is_load;
	return use;
}

static struct lp_register_use of_pair(uint32_t word)
{
	bool is_vector = field(word, 26, 1), is_load = field(word, 22, 1);
	unsigned int kind = field(word, 30, 2), size = 4 << (is_vector ? kind : kind / 2);

	if (kind == 3 || (kind == 1 && !is_vector && !is_load)) /* stgp */
		return anything;
	return of_transfer(word, (struct transfer){ .data = or_stack(word, RD) | or_stack(word, RA),
						    .offset = (int32_t)(signed_field(word, 15, 7) * size),
						    .size = 2 * size,
						    .is_several = true,
						    .is_load = is_load,
						    .is_vector = is_vector,
						    .updates_base = field(word, 23, 1),
						    .is_offset_after = field(word, 23, 2) == 1 });
}

static struct lp_register_use of_single(uint32_t word)
{
	enum { UNSCALED, AFTER, BY_REGISTER, BEFORE };
	bool is_vector = field(word, 26, 1);
	unsigned int form = field(word, 10, 2), size = is_vector && field(word, 23, 1) ? 16 : 1 << field(word, 30, 2);
	struct transfer transfer = { or_stack(word, RD), .size = size, .is_load = field(word, 22, is_vector ? 1 : 2),
				     .is_vector = is_vector };

	if (field(word, 24, 1)) {
		transfer.offset = (int32_t)(field(word, 10, 12) * size);
	} else if (!field(word, 21, 1)) {
		transfer.offset = (int32_t)signed_field(word, 12, 9);
		transfer.updates_base = form == AFTER || form == BEFORE;
		transfer.is_offset_after = form == AFTER;
	} else if (form == BY_REGISTER) {
		transfer.index = or_zero(word, RM);
	} else if (matches(word, 0x3ffffc00, 0x38bfc000)) { /* ldapr */
		transfer.is_load = true;
	} else {
		bool is_atomic = form == UNSCALED && !is_vector && field(word, 12, 4) <= 8; /* ldadd, swp */

		return is_atomic ? of_update(word, or_zero(word, RD), or_zero(word, RM), size) : anything;
	}
	if (matches(word, 0xc4c00000, 0xc0800000)) /* prfm */
		return computes(0, or_stack(word, RN) | transfer.index);
	return of_transfer(word, transfer);
}

/* ld1 to ld4, and st1 to st4: up to four consecutive registers, whole or one lane of each. */
static struct lp_register_use of_structures(uint32_t word)
{
	static const uint8_t counts[16] = { [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2 };
	bool is_lane = field(word, 24, 1), updates_base = field(word, 23, 1);
	unsigned int scale = field(word, 14, 2), size_field = field(word, 10, 2);
	unsigned int count = is_lane ? field(word, 13, 1) * 2 + field(word, 21, 1) + 1 : counts[field(word, 12, 4)];
	unsigned int each = !is_lane	 ? 8 << field(word, 30, 1)
			    : scale == 3 ? 1 << size_field
					 : 1 << (scale + (scale == 2 && size_field));
	uint64_t data = ((UINT64_C(1) << count) - 1) << register_at(word, RD);
	struct lp_register_use use = of_transfer(word, (struct transfer){ .data = (uint32_t)(data | data >> 32),
									  .size = count * each,
									  .is_several = true,
									  .is_load = field(word, 22, 1),
									  .is_vector = true,
									  .updates_base = updates_base,
									  .is_offset_after = true });

	use.read |= updates_base ? or_zero(word, RM) : 0;
	use.vectors_read |= is_lane ? use.vectors_changed : 0;
	use.sum = (struct lp_sum){ 0 };
	return use;
}

static struct lp_register_use with_memory(uint32_t word)
{
	if (matches(word, 0x3a000000, 0x38000000))
		return of_single(word);
	if (matches(word, 0x3a000000, 0x28000000))
		return of_pair(word);
	if (matches(word, 0x3f000000, 0x08000000))
		return of_ordered(word);
	if (matches(word, 0xbe000000, 0x0c000000))
		return of_structures(word);
	if (matches(word, 0x3f200c00, 0x19000000)) /* ldapur, stlur */
		return of_transfer(word,
				   (struct transfer){ or_stack(word, RD), .offset = (int32_t)signed_field(word, 12, 9),
						      .size = 1 << field(word, 30, 2), .is_load = field(word, 22, 2) });
	if (!matches(word, 0x3b000000, 0x18000000))
		return anything;

	/* From a literal. */
	bool is_vector = field(word, 26, 1), is_prefetch = field(word, 30, 2) == 3;
	struct lp_register_use use = computes(is_vector || is_prefetch ? 0 : or_zero(word, RD), 0);

	use.vectors_changed = is_vector ? vector(word, RD) : 0;
	use.memory = LP_MEMORY_FIXED;
	return use;
}

static struct lp_register_use of_control(uint32_t word)
{
	uint32_t link = 1U << LINK_REGISTER;
	bool is_indirect = matches(word, 0xfe000000, 0xd6000000), is_signed = is_indirect && field(word, 11, 1);
	uint32_t through = !is_indirect ? 0 : or_zero(word, RN) | (field(word, 24, 1) ? or_stack(word, RD) : 0);

	/* gcc keeps values in any other register across a call, if it knows that the callee leaves it alone. */
	if (matches(word, 0xfc000000, 0x94000000) || (is_indirect && field(word, 21, 3) == 1))
		return (struct lp_register_use){ .read = through | ARGUMENTS,
						 .overwritten = link | 1,
						 .is_access_known = true };
	if (is_indirect)
		return does_more(0, through | (field(word, 21, 3) == 2 ? RESULTS | (is_signed ? link : 0) : 0));
	if (matches(word, 0x7c000000, 0x34000000)) /* cbz, tbz */
		return does_more(0, or_zero(word, RD));
	if (matches(word, 0xff000000, 0xd4000000)) /* svc, or brk */
		return field(word, 21, 3) ? does_more(0, 0) : does_more(1, ARGUMENTS);
	if (word == 0xd503201f || matches(word, 0xffffff3f, 0xd503241f)) /* nop, bti */
		return computes(0, 0);
	if (word == 0xd50320ff || matches(word, 0xffffff9f, 0xd503231f)) /* xpaclri, paciasp */
		return computes(link, link);
	if (matches(word, 0xffffff9f, 0xd503239f)) /* autiasp */
		return does_more(link, link);
	if (matches(word, 0xffffff1f, 0xd503211f)) /* pacia1716 */
		return does_more(1U << 17, 3U << 16);
	if (matches(word, 0xffffffe0, 0xd53bd040)) /* mrs of the thread pointer */
		return computes(or_zero(word, RD), 0);
	if (matches(word, 0xffc00000, 0xd5000000))
		return field(word, 21, 1) ? does_more(or_zero(word, RD), 0) : does_more(0, or_zero(word, RD));
	return does_more(0, 0); /* b, b.cond */
}

struct lp_register_use lp_arm64_register_use(struct lp_bytes code)
{
	uint32_t word = word_at(code);

	if (matches(word, 0x1c000000, 0x10000000))
		return with_constant(word);
	if (matches(word, 0x1c000000, 0x14000000))
		return of_control(word);
	if (matches(word, 0x0a000000, 0x08000000))
		return with_memory(word);
	if (matches(word, 0x0e000000, 0x0a000000))
		return with_registers(word);
	if (matches(word, 0x0e000000, 0x0e000000))
		return with_vectors(word);
	return word >> 16 ? anything : does_more(0, 0); /* SVE and SME, or udf */
}
