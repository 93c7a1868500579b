/* The types that the running kernel carries in BTF. Use from one thread at a time. */
#pragma once

#include "internal/dwarf/type.h"

struct lp_btf;

struct lp_btf *lp_btf_new(void); /* reads nothing yet */
void lp_btf_free(struct lp_btf *btf);

/* module is NULL for the kernel itself. NULL if there is no BTF or no such function; it lives as long as btf. */
const struct lp_signature *lp_btf_signature(struct lp_btf *btf, const char *module, const char *function);

/* Likewise. A tag is the name of a struct, a union or an enum, which a typedef of that name otherwise goes before. */
const struct lp_type *lp_btf_type(struct lp_btf *btf, const char *module, const char *name, bool is_tag);
