/*
 * The sizes of the commonest instructions. Capstone spells out each one that it decodes, which is most of the time that
 * reading a function takes. Only what is surely valid is known here, with no prefix but REX.
 */
#include "x86_64.h"

/* What follows an opcode. */
enum form {
	KNOWN = 1,
	MODRM = KNOWN | 2,
	BYTE = KNOWN | 4, /* an immediate or a distance */
	DWORD = KNOWN | 8,
	DWORD_OR_QWORD = DWORD | 16, /* eight bytes under REX.W */
};

#define ARITHMETIC(first) [(first)...(first) + 3] = MODRM, [(first) + 4] = BYTE, [(first) + 5] = DWORD

static const uint8_t plain_forms[256] = {
	ARITHMETIC(0x00),
	ARITHMETIC(0x08),
	ARITHMETIC(0x10),
	ARITHMETIC(0x18),
	ARITHMETIC(0x20),
	ARITHMETIC(0x28),
	ARITHMETIC(0x30),
	ARITHMETIC(0x38),
	[0x50 ... 0x5f] = KNOWN,
	[0x69] = MODRM | DWORD,
	[0x6b] = MODRM | BYTE,
	[0x70 ... 0x7f] = BYTE,
	[0x80] = MODRM | BYTE,
	[0x81] = MODRM | DWORD,
	[0x83] = MODRM | BYTE,
	[0x84 ... 0x8b] = MODRM,
	[0x8d] = MODRM,
	[0x90] = KNOWN,
	[0x98 ... 0x99] = KNOWN,
	[0xa8] = BYTE,
	[0xb8 ... 0xbf] = DWORD_OR_QWORD,
	[0xc0 ... 0xc1] = MODRM | BYTE,
	[0xc3] = KNOWN,
	[0xc6] = MODRM | BYTE,
	[0xc7] = MODRM | DWORD,
	[0xc9] = KNOWN,
	[0xcc] = KNOWN,
	[0xd0 ... 0xd3] = MODRM,
	[0xe8 ... 0xe9] = DWORD,
	[0xeb] = BYTE,
};

static const uint8_t escaped_forms[256] = {
	[0x10 ... 0x11] = MODRM, [0x28 ... 0x29] = MODRM, [0x40 ... 0x4f] = MODRM, [0x80 ... 0x8f] = DWORD,
	[0x90 ... 0x9f] = MODRM, [0xaf] = MODRM,	  [0xb6 ... 0xb7] = MODRM, [0xbe ... 0xbf] = MODRM,
};

static bool has(enum form form, enum form part)
{
	return (form & part) == part;
}

/* With its SIB byte and its displacement. */
static size_t modrm_size(const uint8_t *modrm)
{
	enum { REGISTER_MODE = 3, HAS_SIB = 4, NO_BASE = 5 };
	uint8_t mode = *modrm >> 6;
	bool has_sib = (*modrm & 7) == HAS_SIB;

	if (mode == REGISTER_MODE)
		return 1;
	return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || (modrm[has_sib] & 7) == NO_BASE ? 4 : 0);
}

size_t lp_x86_64_common_size(struct lp_bytes code)
{
	enum { LONGEST = 13, ESCAPE = 0x0f, LEA = 0x8d, MOVE_IMMEDIATE = 0xc6, REX_W = 0x48 };
	const uint8_t *at = code.data;

	if (code.size < LONGEST)
		return 0;
	at += (*at & 0xf0) == 0x40;

	bool is_escaped = *at == ESCAPE;
	uint8_t opcode = at[is_escaped];
	enum form form = is_escaped ? escaped_forms[opcode] : plain_forms[opcode];

	at += is_escaped + 1;
	/* Of a register there is no address, and other instructions share the opcodes of the moves. */
	if (!form || (!is_escaped && (opcode == LEA ? *at >= 0xc0 : (opcode & ~1) == MOVE_IMMEDIATE && *at & 0x38)))
		return 0;
	at += has(form, MODRM) ? modrm_size(at) : 0;
	if (has(form, DWORD_OR_QWORD) && (*code.data & 0xf8) == REX_W)
		at += sizeof(uint32_t);
	return at - code.data + (has(form, DWORD) ? sizeof(uint32_t) : has(form, BYTE));
}
