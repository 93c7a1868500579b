/* A traced value, typed as in the source, and its printed forms. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/text.h"

enum lp_value_kind {
	LP_VALUE_UNAVAILABLE, /* text is the reason */
	LP_VALUE_SIGNED,
	LP_VALUE_UNSIGNED,
	LP_VALUE_BOOL,
	LP_VALUE_CHAR,	  /* the number, extended by the type's sign */
	LP_VALUE_POINTER, /* shown in hex */
	LP_VALUE_ENUM,	  /* the number; text is its name */
	LP_VALUE_FLOAT,
	LP_VALUE_STRING, /* text: any bytes, not terminated */
	LP_VALUE_ARRAY,
	LP_VALUE_STRUCT,  /* text, unless NULL, is the terminated name of its dynamic type */
	LP_VALUE_NOTHING, /* an empty optional. A recipe of this kind makes the item that its term counts to from 1, or
			     its only one for any term but 0. */
};

/* The field in which a probe of `steps` says whether its part of the condition holds. */
#define LP_VERDICT_FIELD "if__raw"
/* The last field of a return whose entry has a condition: whether that held. It is for pairing, and is not shown. */
#define LP_CHOSEN_FIELD "chosen__raw"
#define LP_COROUTINE_FIELD "coroutine" /* the address of its state, by which its start and its completion pair */

struct lp_value {
	enum lp_value_kind kind;
	bool is_cut;	  /* a string or an array that goes on past what was fetched */
	bool is_hex;	  /* an unsigned number that text shows in hex; to JSON it is an integer like any other */
	bool is_single;	  /* a float rather than a double, which prints with fewer digits */
	bool is_signed;	  /* an enum whose number is signed */
	bool is_map;	  /* a struct whose names are keys, or an array of pairs */
	bool is_bytes;	  /* an array that text shows as a string, if it can be read as one */
	const char *name; /* of a field or a member; NULL for an element */
	union {
		int64_t signed_number;
		uint64_t unsigned_number;
		double real;
	};
	const char *text;
	size_t length; /* of text, or the number of items */
	const struct lp_value *items;
};

static inline struct lp_value lp_string_value(const char *string)
{
	return (struct lp_value){ LP_VALUE_STRING, .text = string, .length = strlen(string) };
}

/* NULL unless it is a struct that has one of that name. */
static inline const struct lp_value *lp_value_member(const struct lp_value *value, const char *name)
{
	for (size_t i = 0; value->kind == LP_VALUE_STRUCT && i < value->length; i++)
		if (value->items[i].name && strcmp(value->items[i].name, name) == 0)
			return &value->items[i];
	return NULL;
}

/* Both are safe for any content. */
void lp_value_text(struct lp_text *out, const struct lp_value *value);
void lp_value_json(struct lp_text *out, const char *key, const struct lp_value *value);

/* 0.1f is 0.10000000149011612 as a double; this gives the double that has the digits of the source. */
double lp_value_real(const struct lp_value *value);

/* The number of an enum that stands for a text, so that equal texts are equal values. */
uint64_t lp_number_of_text(const char *text);

/* A total order: numbers as numbers, strings by their bytes, unavailable values last. */
int lp_value_compare(const struct lp_value *a, const struct lp_value *b);

/* Appends bytes that are equal just when the values are, for use as a key. */
void lp_value_key(struct lp_text *out, const struct lp_value *value);

/* The key of a plain number or string says all about it but its name. Such a one, read back, borrows from the key. */
bool lp_value_key_says_all(const struct lp_value *value);
struct lp_value lp_value_read_key(struct lp_cursor *key);

/* A deep copy that borrows nothing. */
struct lp_value lp_value_copy(struct lp_arena *arena, const struct lp_value *value);
