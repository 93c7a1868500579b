/* What the running kernel says of itself: its build, its modules, its symbols and its memory. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/text.h"
#include "internal/base/vector.h"

/* Reads a file of /proc or /sys into an empty text, and gives that as a string. It stays empty if there is none to
 * read. */
const char *lp_kernel_file(struct lp_text *text, const char *format, ...) LP_PRINTF(2, 3);

/* Of the kernel, or of a loaded module. Size 0 if it has none. */
struct lp_build_id lp_kernel_build_id(const char *module);

struct lp_kernel_symbol {
	uint64_t runtime_address; /* 0 where kptr_restrict hides it */
	const char *name;
	const char *module; /* NULL for the kernel itself */
	char type;	    /* as nm prints it */
};

struct lp_kallsyms {
	LP_ITEMS(struct lp_kernel_symbol); /* in address order */
	struct lp_text text;
};

/* From a file, or from /proc/kallsyms when path is NULL. */
struct lp_error *lp_kallsyms_read(const char *path, struct lp_kallsyms *symbols);
const struct lp_kernel_symbol *lp_kallsyms_at(const struct lp_kallsyms *symbols, uint64_t runtime_address);
void lp_kallsyms_release(struct lp_kallsyms *symbols);
LP_DEFINE_SCOPED_VALUE(lp_kallsyms)

/* One symbol's address, reading no further than it takes. 0 if it is unknown or hidden. */
uint64_t lp_kernel_symbol_address(const char *name);

bool lp_kernel_has_module(const char *name); /* loaded, and not built in */

struct lp_loaded_module {
	const char *name;
	uint64_t runtime_address, size;
};

struct lp_loaded_modules {
	LP_ITEMS(struct lp_loaded_module);
	struct lp_text text;
};

struct lp_error *lp_loaded_modules_read(struct lp_loaded_modules *modules);
void lp_loaded_modules_release(struct lp_loaded_modules *modules);
LP_DEFINE_SCOPED_VALUE(lp_loaded_modules)

/* Through /proc/kcore. */
struct lp_error *lp_kernel_read_memory(uint64_t runtime_address, size_t size, struct lp_text *out);
