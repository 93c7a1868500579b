/* What a kernel or module target knows beyond its binary. */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/btf.h"
#include "internal/probe/target.h"
#include "internal/tracefs/kernel.h"

#include <sys/utsname.h>

struct lp_kernel_target {
	struct utsname system;	     /* the one that runs */
	bool is_running;	     /* it is the running kernel, or a module for it */
	struct lp_error *no_binary;  /* why there is none */
	uint64_t text_link_address;  /* of the anchor; 0 until it is needed */
	struct lp_kallsyms kallsyms; /* empty until it is needed */
	struct lp_map own_names;     /* how many symbols of a module have each name */
	struct lp_map live_names;    /* the lp_namesakes of each name in kallsyms */
	struct lp_btf *btf;
};

struct lp_error *lp_kernel_target_open(const struct lp_target_request *request, struct lp_target *target);
void lp_kernel_target_free(struct lp_kernel_target *kernel);

struct lp_error *lp_kernel_place(struct lp_target *target, const struct lp_site *site, struct lp_text *out);
struct lp_error *lp_kernel_global(struct lp_target *target, uint64_t link_address, struct lp_text *out);

/* The symbols of kallsyms that have one name, as a list; NULL for none. */
struct lp_namesakes {
	const struct lp_kernel_symbol *symbol;
	const struct lp_namesakes *next;
};

const struct lp_namesakes *lp_kernel_symbols_named(struct lp_target *target, const char *name);

bool lp_kernel_target_has(const struct lp_target *target, const struct lp_kernel_symbol *function);
struct lp_error *lp_kallsyms_place(struct lp_target *target, const struct lp_site *site, struct lp_text *out);
