/* What a binary calls by a name, found without reading all of its DWARF. Answers are kept, and die with the index. */
#pragma once

#include "internal/base/vector.h"
#include "internal/dwarf/binary.h"

struct lp_index;

/* Reads nothing yet. The index borrows the binary; use both from one thread at a time. */
struct lp_index *lp_index_new(struct lp_binary *binary);
void lp_index_free(struct lp_index *index);
LP_DEFINE_SCOPED(lp_index)

/* Says that a name (a function as a spec spells it) will be asked for, so that one pass finds many. */
void lp_index_expect(struct lp_index *index, const char *name);

enum lp_name_kind {
	LP_NAME_VARIABLE,   /* a global or a static outside any function, with a location or a constant value */
	LP_NAME_TYPE,	    /* a complete struct, class, union or enum, a typedef or a base type */
	LP_NAME_ENUMERATOR, /* the DW_TAG_enumerator itself */
};

/* The first definition in any unit. The name is bare, or qualified as in the source (shop::limit). */
bool lp_index_find(struct lp_index *index, enum lp_name_kind kind, const char *name, Dwarf_Die *ret);

/* The DIE that gives a variable its location: after link-time optimisation, it may be in any unit. */
bool lp_index_find_definition(struct lp_index *index, Dwarf_Die *variable, Dwarf_Die *ret);

/* The MD5 of a source file as it was compiled, by its whole path; NULL if the compiler recorded none. */
const uint8_t *lp_index_file_checksum(struct lp_index *index, const char *path);
