/* A binary's ELF symbols: its own, its debug file's and the dynamic ones, merged. */
#pragma once

#include "internal/base/vector.h"
#include "internal/dwarf/binary.h"

enum lp_symbol_kind {
	LP_SYMBOL_FUNCTION,
	LP_SYMBOL_IFUNC,
	LP_SYMBOL_PLT,
	LP_SYMBOL_DATA,
	LP_SYMBOL_TLS,
	LP_SYMBOL_LABEL
};

struct lp_symbol {
	const char *name;    /* the linkage name, without a version */
	const char *version; /* NULL for none */
	uint64_t link_address, size;
	enum lp_symbol_kind kind;
	unsigned int object; /* the same for the local symbols of one object file; 0 for a global one */
	bool is_global, is_default_version;
};

struct lp_symbols {
	LP_ITEMS(struct lp_symbol);
};

/* Every defined symbol, aliases included, in no order: one pass over the tables, with no sorting. */
const struct lp_symbols *lp_binary_symbols(struct lp_binary *binary);

/* The first of them with the name, or the next after one that has it; NULL for none. */
const struct lp_symbol *lp_binary_symbol_named(struct lp_binary *binary, const char *name,
					       const struct lp_symbol *after);

/* The source file of a local symbol's object file, as the compiler named it; or "". */
const char *lp_symbol_source(const struct lp_binary *binary, const struct lp_symbol *symbol);

/* The symbol that covers the address; of aliases, the one that people know. NULL for none. */
const struct lp_symbol *lp_binary_symbol_at(struct lp_binary *binary, uint64_t link_address);

/* The length of a name without what a compiler adds to a clone or a part of a function: .isra.0, .cold. */
size_t lp_clone_stem_length(const char *name);

/* The one symbol that stands for a function and all its clones: the function's own, or else its first clone's. */
const struct lp_symbol *lp_binary_clone_origin(struct lp_binary *binary, const struct lp_symbol *symbol);

/* Orders the names of one address: negative if a is the one that people know. */
int lp_compare_aliases(const char *a, const char *b);

/* A C++ or Rust name as the source spells it, without a hash, for the caller to free; NULL if it is not mangled. */
char *lp_demangle(const char *linkage_name, bool with_parameters);
