/* x86-64 instructions, as uprobes and kprobes see them. */
#include "x86_64.h"

enum { MAX_SIZE = 15, CALL_SIZE = 5, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, STACK_POINTER = 4, FRAME_POINTER = 5 };
enum opcode_map { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A, MAP_HALF_FLOAT = 5, MAP_HALF_FLOAT_2 };

struct encoding {
	bool has_lock, has_segment, has_operand_size, has_repeat, is_avx;
	uint8_t rex, map, opcode;
	struct lp_cursor operands; /* from the ModRM byte on, if there is one */
};

struct opcodes {
	uint8_t map, first, last;
};

#define IS_AMONG(map, opcode, table) is_among(map, opcode, table, LP_COUNT(table))

static bool is_among(uint8_t map, uint8_t opcode, const struct opcodes *table, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (table[i].map == map && table[i].first <= opcode && opcode <= table[i].last)
			return true;
	return false;
}

static bool take_prefix(struct encoding *encoding, uint8_t byte)
{
	if (byte == 0xf0)
		encoding->has_lock = true;
	else if (byte == 0x26 || byte == 0x2e || byte == 0x36 || byte == 0x3e)
		encoding->has_segment = true;
	else if (byte == 0x66)
		encoding->has_operand_size = true;
	else if (byte == 0xf2 || byte == 0xf3)
		encoding->has_repeat = true;
	else if ((byte & 0xf0) == 0x40)
		encoding->rex = byte;
	else
		return byte == 0x64 || byte == 0x65 || byte == 0x67;
	return true;
}

static struct encoding read_encoding(struct lp_bytes code)
{
	struct encoding encoding = { .operands.rest = code };
	struct lp_cursor *cursor = &encoding.operands;
	uint8_t byte;

	while (take_prefix(&encoding, byte = lp_read_u8(cursor)))
		;
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
		uint8_t selector = lp_read_u8(cursor);

		encoding.is_avx = true;
		encoding.map = byte == 0xc5 ? MAP_0F : selector & 7;
		encoding.has_repeat =
			(byte == 0xc5 ? selector : lp_read_u8(cursor)) & 2; /* the prefix that it stands for */
		lp_read_bytes(cursor, byte == 0x62);
		byte = lp_read_u8(cursor);
	} else if (byte == 0x0f) {
		byte = lp_read_u8(cursor);
		encoding.map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
		byte = encoding.map == MAP_0F ? byte : lp_read_u8(cursor);
	}
	encoding.opcode = byte;
	return encoding;
}

struct modrm {
	uint8_t reg, rm;
	bool is_register, is_relative, is_absolute;
	bool is_in_frame; /* at a constant distance from the stack pointer or the frame pointer, given no REX.B */
	int32_t displacement;
};

static struct modrm read_modrm(struct lp_cursor *cursor)
{
	uint8_t byte = lp_read_u8(cursor), mode = byte >> 6;
	struct modrm modrm = { .reg = byte >> 3 & 7, .rm = byte & 7, .is_register = mode == 3 };

	if (!modrm.is_register && modrm.rm == STACK_POINTER) {
		enum { STACK_POINTER_ALONE = 0x24 };
		uint8_t scale_index_base = lp_read_u8(cursor);

		modrm.is_absolute = (scale_index_base & 7) == FRAME_POINTER && mode == 0;
		modrm.is_in_frame = scale_index_base == STACK_POINTER_ALONE;
	}
	modrm.is_in_frame |= (mode == 1 || mode == 2) && modrm.rm == FRAME_POINTER;
	modrm.is_relative = mode == 0 && modrm.rm == FRAME_POINTER;
	if (mode == 1)
		modrm.displacement = (int32_t)(int8_t)lp_read_u8(cursor);
	else if (mode == 2 || modrm.is_relative || modrm.is_absolute)
		modrm.displacement = (int32_t)lp_read_u32(cursor);
	return modrm;
}

/* What capstone 4 lacks (AVX-512, CET, protection keys) is all in the escaped maps, and has a ModRM byte. */
size_t lp_x86_64_measure(struct lp_bytes code)
{
	static const struct opcodes with_immediate[] = {
		{ MAP_0F, 0x70, 0x73 },
		{ MAP_0F, 0xc2, 0xc2 },
		{ MAP_0F, 0xc4, 0xc6 },
		{ MAP_0F3A, 0x00, 0xff },
	};
	struct encoding encoding = read_encoding(code);

	read_modrm(&encoding.operands);
	lp_read_bytes(&encoding.operands, IS_AMONG(encoding.map, encoding.opcode, with_immediate));

	size_t size = code.size - encoding.operands.rest.size;
	bool is_known_map = (encoding.map >= MAP_0F && encoding.map <= MAP_0F3A) || encoding.map == MAP_HALF_FLOAT ||
			    encoding.map == MAP_HALF_FLOAT_2;

	return !is_known_map || encoding.operands.overrun || size > MAX_SIZE ? 0 : size;
}

static void classify_avx(const struct encoding *encoding, struct lp_instruction *instruction)
{
	/* Up to Linux 6.12, uprobes take the opcode for a plain one: an invalid instruction, a jump, a return. */
	static const struct opcodes mistaken[] = {
		{ 0, 0x06, 0x07 }, { 0, 0x0e, 0x0f }, { 0, 0x16, 0x17 }, { 0, 0x1e, 0x1f }, { 0, 0x27, 0x27 },
		{ 0, 0x2f, 0x2f }, { 0, 0x37, 0x37 }, { 0, 0x3f, 0x3f }, { 0, 0x60, 0x62 }, { 0, 0x6c, 0x7f },
		{ 0, 0x82, 0x82 }, { 0, 0x8e, 0x8e }, { 0, 0x90, 0x90 }, { 0, 0x9a, 0x9a }, { 0, 0x9d, 0x9d },
		{ 0, 0xc2, 0xc3 }, { 0, 0xca, 0xcf }, { 0, 0xd4, 0xd6 }, { 0, 0xe4, 0xef }, { 0, 0xf1, 0xf1 },
		{ 0, 0xf4, 0xf4 }, { 0, 0xfa, 0xfb }, { 0, 0xff, 0xff },
	};
	static const struct opcodes into_vector[] = {
		{ MAP_0F, 0x10, 0x10 },	  { MAP_0F, 0x28, 0x28 },   { MAP_0F, 0x51, 0x77 },   { MAP_0F, 0xc2, 0xc2 },
		{ MAP_0F, 0xd8, 0xe6 },	  { MAP_0F, 0xe8, 0xf6 },   { MAP_0F, 0xf8, 0xfe },   { MAP_0F38, 0x00, 0x0f },
		{ MAP_0F38, 0x16, 0x1f }, { MAP_0F38, 0x26, 0x29 }, { MAP_0F38, 0x36, 0x40 }, { MAP_0F38, 0x58, 0x5b },
		{ MAP_0F38, 0x78, 0x7f }, { MAP_0F38, 0x96, 0x9f }, { MAP_0F38, 0xa6, 0xbf }, { MAP_0F3A, 0x00, 0x0f },
		{ MAP_0F3A, 0x1e, 0x1f }, { MAP_0F3A, 0x3e, 0x3f },
	};

	instruction->is_vector_only = IS_AMONG(encoding->map, encoding->opcode, into_vector);
	if (IS_AMONG(MAP_PLAIN, encoding->opcode, mistaken))
		instruction->uprobe_hazard = LP_HAZARD_AVX;
}

static enum lp_flow flow_of(const struct encoding *encoding, struct modrm modrm)
{
	uint8_t opcode = encoding->opcode;

	if (encoding->map == MAP_0F && (opcode & 0xf0) == 0x80)
		return LP_FLOW_BRANCH;
	if (encoding->map != MAP_PLAIN)
		return encoding->map == MAP_0F && (opcode == 0x0b || opcode == 0xb9) ? LP_FLOW_TRAP : LP_FLOW_NEXT;
	switch (opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return LP_FLOW_BRANCH;
	case 0xe8:
		return LP_FLOW_CALL;
	case 0xe9:
	case 0xeb:
		return LP_FLOW_JUMP;
	case 0xc2:
	case 0xc3:
		return LP_FLOW_RETURN;
	case 0xcc:
		return LP_FLOW_TRAP;
	case 0xff:
		return modrm.reg == 2 ? LP_FLOW_CALL : modrm.reg == 4 ? LP_FLOW_INDIRECT_JUMP : LP_FLOW_NEXT;
	default:
		return LP_FLOW_NEXT;
	}
}

static bool is_nop(const struct encoding *encoding)
{
	return encoding->map == MAP_0F
		       ? encoding->opcode == 0x1f
		       : encoding->map == MAP_PLAIN && encoding->opcode == 0x90 && !(encoding->rex & REX_B);
}

/* Far calls, jumps and returns, and the ways in and out of the kernel that programs do not use. */
static bool is_unknown_transfer(const struct encoding *encoding, struct modrm modrm)
{
	static const struct opcodes transfers[] = { { MAP_PLAIN, 0xca, 0xcb },
						    { MAP_0F, 0x07, 0x07 },
						    { MAP_0F, 0x34, 0x35 } };

	return IS_AMONG(encoding->map, encoding->opcode, transfers) ||
	       (encoding->map == MAP_PLAIN && encoding->opcode == 0xff && (modrm.reg == 3 || modrm.reg == 5));
}

static enum lp_hazard uprobe_hazard(const struct encoding *encoding, struct modrm modrm,
				    const struct lp_instruction *instruction)
{
	static const struct opcodes privileged[] = {
		{ MAP_PLAIN, 0x6c, 0x6f }, { MAP_PLAIN, 0xcc, 0xcf }, { MAP_PLAIN, 0xe4, 0xe7 },
		{ MAP_PLAIN, 0xec, 0xef }, { MAP_PLAIN, 0xf1, 0xf1 }, { MAP_PLAIN, 0xf4, 0xf4 },
		{ MAP_PLAIN, 0xfa, 0xfb }, { MAP_PLAIN, 0x8e, 0x8e },
	};
	static const struct opcodes strings[] = { { MAP_PLAIN, 0xa4, 0xa7 }, { MAP_PLAIN, 0xaa, 0xaf } };
	bool is_plain = encoding->map == MAP_PLAIN, is_exchange = is_plain && encoding->opcode == 0x90;

	if (is_unknown_transfer(encoding, modrm))
		return LP_HAZARD_UNKNOWN;
	if (encoding->has_lock)
		return LP_HAZARD_LOCK_PREFIX;
	if (encoding->has_segment)
		return LP_HAZARD_SEGMENT_PREFIX;
	if (encoding->has_operand_size && (instruction->target || is_exchange))
		return LP_HAZARD_SIZE_PREFIX;
	if (IS_AMONG(encoding->map, encoding->opcode, privileged))
		return LP_HAZARD_PRIVILEGED;
	if (is_exchange && !is_nop(encoding))
		return LP_HAZARD_EXCHANGE;
	if (is_nop(encoding) && instruction->size == CALL_SIZE)
		return LP_HAZARD_FIVE_BYTE_NOP;
	if (encoding->has_repeat && IS_AMONG(encoding->map, encoding->opcode, strings))
		return LP_HAZARD_REPEATED;
	if (encoding->map == MAP_0F && encoding->opcode == 0x05)
		return LP_HAZARD_SYSTEM_CALL;
	if (is_plain && (encoding->opcode == 0x9c || (encoding->opcode == 0xc7 && modrm.reg == 7)))
		return LP_HAZARD_SEES_STEP;
	return instruction->flow == LP_FLOW_CALL ? LP_HAZARD_SHADOWED_CALL : LP_HAZARD_NONE;
}

static bool is_inert(const struct encoding *encoding, struct modrm modrm)
{
	static const struct opcodes comparisons[] = { { MAP_PLAIN, 0x38, 0x3b }, { MAP_PLAIN, 0x84, 0x85 } };
	uint8_t opcode = encoding->opcode;

	if (is_nop(encoding))
		return true;
	if (encoding->map != MAP_PLAIN) /* endbr64 */
		return encoding->map == MAP_0F && opcode == 0x1e && modrm.is_register && modrm.reg == 7;
	return modrm.is_register &&
	       (IS_AMONG(MAP_PLAIN, opcode, comparisons) || (opcode >= 0x80 && opcode <= 0x83 && modrm.reg == 7));
}

static void find_reference(const struct encoding *encoding, struct modrm modrm, struct lp_instruction *instruction)
{
	struct lp_cursor immediate = encoding->operands;
	uint8_t opcode = encoding->opcode;

	if (opcode == 0x8b || opcode == 0x8d || opcode == 0xff) {
		if (modrm.is_relative || modrm.is_absolute)
			instruction->reference =
				(modrm.is_relative ? instruction->address + instruction->size : 0) + modrm.displacement;
		instruction->loads_reference = opcode != 0x8d;
	} else if (opcode >= 0xb8 && opcode <= 0xbf && immediate.rest.size == sizeof(uint32_t)) {
		instruction->reference = lp_read_u32(&immediate);
	}
}

/* From anything but itself or the frame pointer: a move, an exchange, a pop or a lea. */
static bool loads_stack_pointer(const struct encoding *encoding, struct modrm modrm)
{
	bool is_reg = modrm.reg == STACK_POINTER && !(encoding->rex & REX_R);
	bool is_rm = modrm.is_register && modrm.rm == STACK_POINTER && !(encoding->rex & REX_B);

	switch (encoding->opcode) {
	case 0x8b:
		return is_reg;
	case 0x89:
		return is_rm && (modrm.reg != FRAME_POINTER || (encoding->rex & REX_R));
	case 0x87:
		return is_reg || is_rm;
	case 0x8d:
		return is_reg && (!modrm.is_in_frame || (encoding->rex & (REX_B | REX_X)));
	case 0x58 + STACK_POINTER:
	case 0x90 + STACK_POINTER:
		return !(encoding->rex & REX_B);
	default:
		return false;
	}
}

/* The moves that put a parameter in its slot. For those of a vector register, the least that they store. */
static uint8_t stored_size(const struct encoding *encoding)
{
	static const struct opcodes from_vector[] = { { MAP_0F, 0x11, 0x11 }, { MAP_0F, 0x29, 0x29 } };

	if (encoding->map == MAP_PLAIN && encoding->opcode == 0x88)
		return 1;
	if (encoding->map == MAP_PLAIN && encoding->opcode == 0x89)
		return encoding->rex & REX_W ? 8 : encoding->has_operand_size ? 2 : 4;
	return IS_AMONG(encoding->map, encoding->opcode, from_vector) ? 4 : 0;
}

/* A move, an addition, a subtraction, a comparison or a push. */
static bool loads_word(const struct encoding *encoding, struct modrm modrm)
{
	static const struct opcodes loads[] = {
		{ MAP_PLAIN, 0x03, 0x03 }, { MAP_PLAIN, 0x2b, 0x2b }, { MAP_PLAIN, 0x39, 0x39 },
		{ MAP_PLAIN, 0x3b, 0x3b }, { MAP_PLAIN, 0x8b, 0x8b }, { MAP_0F, 0x16, 0x16 },
		{ MAP_0F, 0x7e, 0x7e },
	};

	return IS_AMONG(encoding->map, encoding->opcode, loads) ||
	       (encoding->map == MAP_PLAIN && encoding->opcode == 0xff && modrm.reg == 6);
}

static bool is_store(const struct encoding *encoding, struct modrm modrm)
{
	static const struct opcodes stores[] = {
		{ MAP_PLAIN, 0x86, 0x89 }, { MAP_PLAIN, 0xc0, 0xc1 }, { MAP_PLAIN, 0xc6, 0xc7 },
		{ MAP_PLAIN, 0xd0, 0xd3 }, { MAP_0F, 0x11, 0x11 },    { MAP_0F, 0x13, 0x13 },
		{ MAP_0F, 0x17, 0x17 },	   { MAP_0F, 0x29, 0x29 },    { MAP_0F, 0x7f, 0x7f },
		{ MAP_0F, 0x90, 0x9f },	   { MAP_0F, 0xb0, 0xb1 },    { MAP_0F, 0xc0, 0xc1 },
		{ MAP_0F, 0xd6, 0xd6 },
	};
	uint8_t opcode = encoding->opcode;
	bool updates = (opcode < 0x38 && (opcode & 6) == 0) || (opcode >= 0x80 && opcode <= 0x83 && modrm.reg != 7) ||
		       (opcode >= 0xfe && modrm.reg < 2) || ((opcode & 0xfe) == 0xf6 && (modrm.reg & 6) == 2);

	if (modrm.is_register || (modrm.is_in_frame && modrm.rm == STACK_POINTER && !(encoding->rex & REX_B)))
		return false;
	return (encoding->map == MAP_PLAIN && updates) || IS_AMONG(encoding->map, opcode, stores);
}

/* Not the moves between registers and the bitwise operations, which code for single numbers uses too. */
static bool is_packed(const struct encoding *encoding, struct modrm modrm)
{
	static const struct opcodes integers[] = {
		{ MAP_0F, 0x60, 0x6d }, { MAP_0F, 0x70, 0x76 }, { MAP_0F, 0xd1, 0xd5 },
		{ MAP_0F, 0xd8, 0xee }, { MAP_0F, 0xf1, 0xfe }, { MAP_0F38, 0x00, 0x41 },
	};
	static const struct opcodes floats[] = { { MAP_0F, 0x58, 0x5f },
						 { MAP_0F, 0xc2, 0xc2 },
						 { MAP_0F, 0xc6, 0xc6 } };
	static const struct opcodes moves[] = { { MAP_0F, 0x10, 0x11 }, { MAP_0F, 0x28, 0x29 } };
	uint8_t map = encoding->map, opcode = encoding->opcode;
	bool is_in_memory = !modrm.is_register && !modrm.is_relative;

	if (IS_AMONG(map, opcode, floats) || (IS_AMONG(map, opcode, moves) && is_in_memory))
		return !encoding->has_repeat;
	return IS_AMONG(map, opcode, integers) || (map == MAP_0F && (opcode & 0xef) == 0x6f && is_in_memory);
}

static void classify(struct lp_bytes code, struct lp_instruction *instruction)
{
	struct encoding encoding = read_encoding((struct lp_bytes){ code.data, instruction->size });
	struct lp_cursor operands = encoding.operands;
	struct modrm modrm = read_modrm(&operands);
	bool is_plain = encoding.map == MAP_PLAIN;

	instruction->is_store = is_store(&encoding, modrm);
	instruction->is_packed = is_packed(&encoding, modrm);
	if (encoding.is_avx) {
		classify_avx(&encoding, instruction);
		return;
	}
	instruction->flow = flow_of(&encoding, modrm);

	bool is_relative_jump =
		instruction->flow >= LP_FLOW_CALL && instruction->flow <= LP_FLOW_BRANCH && encoding.opcode != 0xff;

	operands = encoding.operands;
	if (is_relative_jump)
		instruction->target =
			instruction->address + instruction->size +
			(operands.rest.size == 1 ? (int8_t)lp_read_u8(&operands) : (int32_t)lp_read_u32(&operands));
	if (is_plain)
		find_reference(&encoding, modrm, instruction);
	if (modrm.is_in_frame && !(encoding.rex & (REX_B | REX_X))) {
		instruction->stored_size = stored_size(&encoding);
		instruction->frame_offset = modrm.displacement;
		instruction->loads_by_stack_pointer = loads_word(&encoding, modrm) && modrm.rm == STACK_POINTER;
		instruction->loads_by_frame_pointer = loads_word(&encoding, modrm) && modrm.rm == FRAME_POINTER;
	}
	instruction->loads_stack_pointer = is_plain && loads_stack_pointer(&encoding, modrm);
	instruction->is_inert = is_inert(&encoding, modrm);
	instruction->is_emulated =
		is_relative_jump || (is_plain && (encoding.opcode == 0x90 || (encoding.opcode & 0xf8) == 0x50));
	instruction->uprobe_hazard = uprobe_hazard(&encoding, modrm, instruction);
	if (instruction->flow == LP_FLOW_TRAP || (is_plain && (encoding.opcode == 0xcd || encoding.opcode == 0xcf)))
		instruction->kprobe_hazard = LP_HAZARD_KERNEL_TRAP;
}

const struct lp_instruction_set lp_instructions_x86_64 = {
	.capstone_arch = CS_ARCH_X86,
	.capstone_mode = CS_MODE_64,
	.syntax = CS_OPT_SYNTAX_ATT,
	.common_size = lp_x86_64_common_size,
	.measure = lp_x86_64_measure,
	.classify = classify,
	.register_use = lp_x86_64_register_use,
};
