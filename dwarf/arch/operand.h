/* An assembler's operand, as the note of a USDT mark gives each argument. */
#pragma once

#include "internal/base/string.h"

#include <ctype.h>
#include <stdlib.h>

enum { LP_NO_REGISTER = -1 };

enum lp_operand_kind { LP_OPERAND_VALUE, LP_OPERAND_MEMORY, LP_OPERAND_VECTOR };

/* (base >> shift) + index * scale + symbol + number, or the memory there; or the vector register `number`. */
struct lp_operand {
	enum lp_operand_kind kind;
	int base, index;
	unsigned int shift, scale;
	const char *symbol; /* it does not end in a NUL */
	size_t symbol_length;
	uint64_t number;
};

typedef bool lp_parse_register_fn(const char *name, size_t length, unsigned int *number, unsigned int *shift);

static inline bool lp_take_word(const char **text, const char *word)
{
	bool is_there = lp_starts_with(*text, word);

	*text += is_there ? strlen(word) : 0;
	return is_there;
}

static inline uint64_t lp_take_number(const char **text)
{
	return strtoull(*text, (char **)text, 0);
}

static inline size_t lp_name_length(const char *text)
{
	return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
}

static inline bool lp_take_register(const char **text, lp_parse_register_fn *parse, int *number, unsigned int *shift)
{
	size_t length = lp_name_length(*text);
	unsigned int parsed;

	if (!parse(*text, length, &parsed, shift))
		return false;
	*text += length;
	*number = (int)parsed;
	return true;
}

/* A sum of numbers and a symbol: "8+table", "table+8", "-20", or nothing. */
static inline void lp_take_displacement(const char **text, struct lp_operand *operand)
{
	for (const char *before = NULL; *text != before;) {
		before = *text;
		lp_take_word(text, "+");
		if (!lp_name_length(*text) || isdigit((unsigned char)**text) || operand->symbol) {
			operand->number += lp_take_number(text);
		} else {
			operand->symbol = *text;
			*text += operand->symbol_length = lp_name_length(*text);
		}
	}
}
