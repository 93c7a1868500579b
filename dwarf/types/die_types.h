/* Reading types from DWARF. */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/die.h"
#include "internal/dwarf/index.h"
#include "internal/dwarf/type.h"

struct lp_type_reader;

typedef const struct lp_dynamic_types *lp_dynamic_type_finder(struct lp_type_reader *reader, Dwarf_Die *struct_die,
							      const char *interface_name);
lp_dynamic_type_finder lp_find_dynamic_types;

struct lp_type_reader {
	struct lp_arena *arena;
	struct lp_index *index; /* for the definitions of structs that a unit only declares; or NULL */
	bool has_x87_long_double;
	struct lp_map types; /* by the address of their DIE */
	unsigned int depth;  /* of the types that are being read */
	lp_dynamic_type_finder *find_dynamic_types;
	struct lp_map dynamic_types, vtables, traits; /* of dynamic.c, each made on first use */
};

void lp_type_reader_release(struct lp_type_reader *reader);

enum { LP_AT_GO_KIND = 0x2900, LP_AT_GO_EMBEDDED_FIELD = 0x2903, LP_AT_GO_RUNTIME_TYPE = 0x2904 };

/* A scope that has no name is left out, unless one is given for it. */
const char *lp_qualified_name(struct lp_arena *arena, Dwarf_Die *die, const char *unnamed);

/* The type that a DIE's DW_AT_type names, and the one that a DIE is. */
const struct lp_type *lp_type_of_die(struct lp_type_reader *reader, Dwarf_Die *die);
const struct lp_type *lp_type_from_die(struct lp_type_reader *reader, Dwarf_Die *type_die);

/* The members are read on first use, and their types through type_of. */
typedef const struct lp_type *lp_type_of_fn(struct lp_type_reader *reader, Dwarf_Die *die);
struct lp_members *lp_members_of_die(struct lp_type_reader *reader, Dwarf_Die *struct_die, lp_type_of_fn *type_of);

enum { LP_MAX_RANK = 16 };

/* Of an array type, in the order of the source's indexes. */
struct lp_dimensions {
	Dwarf_Die subranges[LP_MAX_RANK];
	size_t rank;
	unsigned int default_lower_bound;
	bool is_by_column; /* the first index is the one that steps from one element to the next */
};

struct lp_dimensions lp_dimensions_of(Dwarf_Die *array);
