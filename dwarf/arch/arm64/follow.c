/* The sequences by which arm64 code makes an address, reaches a far slot of its frame, or picks a switch's case. */
#include "encoding.h"

enum { SURVIVES_CALL = 0xbff80000 }; /* x19 to x29, and sp */

static const struct lp_known nothing = { .kind = LP_KNOWN_NOTHING };

static struct lp_known operand(const struct lp_known_registers *known, uint32_t word, enum register_field place)
{
	unsigned int number = register_at(word, place);

	return number == ZERO_REGISTER ? (struct lp_known){ .kind = LP_KNOWN_NUMBER } : known->registers[number];
}

static bool is_constant(struct lp_known value)
{
	return value.kind == LP_KNOWN_NUMBER || value.kind == LP_KNOWN_PAGE;
}

static struct lp_known plus(struct lp_known value, uint64_t addend)
{
	if (!is_constant(value) && value.kind != LP_KNOWN_IN_FRAME)
		return addend ? nothing : value;
	return (struct lp_known){ is_constant(value) ? LP_KNOWN_NUMBER : value.kind, .number = value.number + addend };
}

static struct lp_known of_sum(const struct lp_known_registers *known, struct lp_sum sum)
{
	struct lp_known source = known->registers[sum.source];

	if (sum.bits == 64)
		return plus(source, sum.addend);
	return source.kind == LP_KNOWN_BELOW && !sum.addend ? source : nothing;
}

static struct lp_known of_wide_move(const struct lp_known_registers *known, uint32_t word)
{
	enum { INVERTED = 0, KEEPING = 3 };
	unsigned int kind = field(word, 29, 2), shift = 16 * field(word, 21, 2);
	uint64_t number = (uint64_t)field(word, 5, 16) << shift;
	struct lp_known old = operand(known, word, RD);

	if (kind == KEEPING && old.kind != LP_KNOWN_NUMBER)
		return nothing;
	number = kind == KEEPING ? (old.number & ~(0xffffULL << shift)) | number : kind == INVERTED ? ~number : number;
	return (struct lp_known){ LP_KNOWN_NUMBER, .number = word >> 31 ? number : (uint32_t)number };
}

/* add or sub of 64 bits, with the second register shifted to the left, and perhaps extended first. */
static struct lp_known of_two_registers(const struct lp_known_registers *known, uint32_t word)
{
	bool is_extended = field(word, 21, 1), subtracts = field(word, 30, 1);
	unsigned int shift = field(word, 10, is_extended ? 3 : 6);
	struct lp_known first = is_extended ? known->registers[register_at(word, RN)] : operand(known, word, RN);
	struct lp_known second = operand(known, word, RM);

	if (second.kind == LP_KNOWN_ENTRY && first.kind == LP_KNOWN_NUMBER && !subtracts) {
		second.kind = LP_KNOWN_CASE;
		second.table.base = first.number;
		second.table.shift = shift;
		second.table.is_signed |= is_extended && field(word, 15, 1);
		return second;
	}
	if (second.kind != LP_KNOWN_NUMBER || first.kind != LP_KNOWN_IN_FRAME)
		return nothing;
	return plus(first, (subtracts ? -second.number : second.number) << shift);
}

static struct lp_known of_load(const struct lp_known_registers *known, uint32_t word, struct lp_access access)
{
	struct lp_known base = known->registers[access.base], index = operand(known, word, RM);

	if (!is_constant(base))
		return nothing;
	if (!access.is_indexed)
		return access.size == sizeof(uint64_t)
			       ? (struct lp_known){ LP_KNOWN_LOADED, .number = base.number + access.offset }
			       : nothing;
	return (struct lp_known){ access.size == sizeof(uint64_t) ? LP_KNOWN_CASE : LP_KNOWN_ENTRY,
				  .table = { .address = base.number,
					     .count = index.kind == LP_KNOWN_BELOW ? index.number : 0,
					     .entry_size = access.size,
					     .is_signed = field(word, 23, 1) } };
}

/* What the register at RD gets, where that is no sum of a register and a constant. */
static struct lp_known result_of(const struct lp_known_registers *known, uint32_t word,
				 const struct lp_followed *followed)
{
	if (matches(word, 0x1f000000, 0x10000000)) /* adr, adrp */
		return (struct lp_known){ word >> 31 ? LP_KNOWN_PAGE : LP_KNOWN_NUMBER,
					  .number = relative_address(word, followed->instruction->address) };
	if (matches(word, 0x1f800000, 0x12800000))
		return of_wide_move(known, word);
	if (matches(word, 0xbfc00000, 0x8b000000))
		return of_two_registers(known, word);
	if (matches(word, 0x7fc00000, 0x12000000) && !field(word, 16, 6) &&
	    field(word, 10, 6) < 16) /* and, with 2^N-1 */
		return (struct lp_known){ LP_KNOWN_BELOW, .number = 2 << field(word, 10, 6) };
	if (matches(word, 0x3e000000, 0x38000000) && followed->use.access.reads)
		return of_load(known, word, followed->use.access);
	return nothing;
}

static void note_reference(const struct lp_known_registers *known, uint32_t word, struct lp_followed *followed)
{
	struct lp_instruction *instruction = followed->instruction;
	struct lp_access access = followed->use.access;
	struct lp_known through = known->registers[register_at(word, RN)];
	bool is_indirect = matches(word, 0xfe000000, 0xd6000000) && instruction->flow != LP_FLOW_RETURN;

	if (is_indirect && through.kind == LP_KNOWN_CASE && instruction->flow == LP_FLOW_INDIRECT_JUMP) {
		followed->table = through.table;
	} else if (is_indirect && through.kind == LP_KNOWN_LOADED) {
		instruction->reference = through.number;
		instruction->loads_reference = true;
	} else if ((access.takes_address || access.reads || access.writes) && !access.is_indexed &&
		   through.kind == LP_KNOWN_PAGE) {
		instruction->reference = through.number + access.offset;
		instruction->loads_reference = !access.takes_address;
	} else if (matches(word, 0x9f000000, 0x10000000)) { /* adr */
		instruction->reference = relative_address(word, instruction->address);
	}
}

static void refine_access(const struct lp_known_registers *known, uint32_t word, struct lp_followed *followed)
{
	struct lp_access *access = &followed->use.access;
	struct lp_known base = known->registers[access->base], index = operand(known, word, RM);
	unsigned int anchor = known->registers[STACK_POINTER].kind == LP_KNOWN_IN_FRAME ? STACK_POINTER : FRAME_POINTER;
	bool has_plain_index =
		access->is_indexed && index.kind == LP_KNOWN_NUMBER &&
		(access->takes_address ? !field(word, 10, 3) && !field(word, 30, 1) : !field(word, 12, 1));

	if (!(access->reads || access->writes || access->takes_address) || base.kind != LP_KNOWN_IN_FRAME ||
	    known->registers[anchor].kind != LP_KNOWN_IN_FRAME || (access->base == anchor && !has_plain_index))
		return;
	access->offset = (int32_t)(base.number + access->offset + (has_plain_index ? index.number : 0) -
				   known->registers[anchor].number);
	access->is_indexed &= !has_plain_index;
	access->base = anchor;
	followed->is_use_refined = true;
}

/* cmp REGISTER, #N, and then a branch by the unsigned order. */
static void note_bound(struct lp_known_registers *known, uint32_t word, const struct lp_followed *followed)
{
	enum { LOWER = 3, LOWER_OR_SAME = 9 };
	bool may_set_flags = matches(word, 0x20000000, 0x20000000) && !matches(word, 0x0a000000, 0x08000000) &&
			     !matches(word, 0x7fe0ffe0, 0x2a0003e0) && !matches(word, 0x1f000000, 0x10000000);

	if (matches(word, 0x7fc00000, 0x71000000)) {
		known->comparison.is_known = register_at(word, RD) != register_at(word, RN);
		known->comparison.left = register_at(word, RN);
		known->comparison.right = field(word, 10, 12);
	} else if (matches(word, 0xff000010, 0x54000000) && known->comparison.is_known) {
		unsigned int condition = field(word, 0, 4) ^ !followed->is_taken;

		if (condition == LOWER || condition == LOWER_OR_SAME)
			known->registers[known->comparison.left] =
				(struct lp_known){ LP_KNOWN_BELOW,
						   .number = known->comparison.right + (condition == LOWER_OR_SAME) };
	} else if (may_set_flags || followed->use.vectors_read || followed->instruction->flow == LP_FLOW_CALL ||
		   followed->use.changed >> known->comparison.left & 1) {
		known->comparison.is_known = false;
	}
}

void lp_arm64_follow(struct lp_bytes code, struct lp_known_registers *known, struct lp_followed *followed)
{
	uint32_t word = word_at(code);

	followed->use = lp_arm64_register_use(code);

	struct lp_sum sum = followed->use.sum;
	struct lp_known summed = of_sum(known, sum), result = result_of(known, word, followed);
	uint32_t changed = followed->instruction->flow == LP_FLOW_CALL ? ~(uint32_t)SURVIVES_CALL
			   : followed->use.is_access_known	       ? followed->use.changed
								       : 1U << register_at(word, RD);

	note_reference(known, word, followed);
	refine_access(known, word, followed);
	note_bound(known, word, followed);
	for (uint32_t rest = changed; rest; rest &= rest - 1)
		known->registers[__builtin_ctz(rest)] = nothing;
	if (followed->use.changed >> register_at(word, RD) & 1)
		known->registers[register_at(word, RD)] = result;
	if (sum.bits)
		known->registers[sum.target] = summed;
}
