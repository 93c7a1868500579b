/* A dso's machine code, for views that run after the walk, on one thread. Addresses are those of its locations. */
#pragma once

#include "internal/base/text.h"
#include "internal/dwarf/frames.h"
#include "internal/report/location.h"

/* Appends a symbol's bytes: from its file, or for the running kernel from /proc/kcore. */
struct lp_error *lp_dso_read_code(const struct lp_function *symbol, struct lp_text *out, const struct lp_arch **arch);

/* Appends symbol+offset, or nothing if there is no symbol. */
void lp_dso_label(const struct lp_dso *dso, uint64_t address, struct lp_text *out);

/* The innermost frame, with its path as locations have it; zeroed if the address has no line. */
struct lp_source_frame lp_dso_line(const struct lp_dso *dso, uint64_t address);

/* Whether the targets of its calls are yet to be filled in, as in a module's file. */
bool lp_dso_is_unlinked(const struct lp_dso *dso);

/* When its file was last written, in seconds since the epoch; 0 if it has none. */
int64_t lp_dso_modified(const struct lp_dso *dso);
