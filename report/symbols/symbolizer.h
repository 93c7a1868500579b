/* From a mapping and an address to a location. Any thread may call anything here, each with a resolver of its own. */
#pragma once

#include "internal/dwarf/catalog.h"
#include "internal/report/analysis.h"

struct lp_symbolizer;

/* The options' strings are borrowed. Fails when a file that they name cannot be read. */
struct lp_error *lp_symbolizer_new(const struct lp_symbol_options *options, const struct lp_notices *notices,
				   struct lp_symbolizer **ret);
void lp_symbolizer_free(struct lp_symbolizer *symbolizer);
LP_DEFINE_SCOPED(lp_symbolizer)

/* Makes the files of the sites known before their hits, so that source lines tell them apart from the start. */
void lp_symbolizer_add_catalog(struct lp_symbolizer *symbolizer, const struct lp_catalog *catalog);

/*
 * Addresses are symbolized several times as fast all together, in their order, as one by one when they are met. So for
 * a while new locations can be left blank but for their dso. No resolver may be at work during either of these calls;
 * any number of threads may share the second.
 */
void lp_symbolizer_leave_blanks(struct lp_symbolizer *symbolizer, bool leaves_blanks);
void lp_symbolizer_fill_blanks(struct lp_symbolizer *symbolizer);

/* What the timeline keeps. Whoever cuts bytes off the front adds their number to runtime_start and offset. */
struct lp_mapping {
	const struct lp_dso *dso;
	uint64_t runtime_start, runtime_end;
	uint64_t offset; /* of runtime_start in the dso */
};

/*
 * Opens nothing. It knows files, the kernel, modules, guests, the vdso, and anonymous memory with JIT code. The header,
 * for its build ids, release and sections, outlives the symbolizer.
 */
struct lp_mapping lp_symbolizer_map(struct lp_symbolizer *symbolizer, const struct lp_capture_header *header,
				    const struct lp_change *mmap);

/* One thread's way into the symbolizer, with a cache that needs no lock. Locations outlive it. */
struct lp_location_cache;

struct lp_location_cache *lp_location_cache_new(struct lp_symbolizer *symbolizer); /* for free() */

enum lp_address_kind {
	LP_ADDRESS_CODE,   /* an instruction */
	LP_ADDRESS_RETURN, /* follows a call, whose function and line it takes */
	LP_ADDRESS_DATA,
};

/* Never NULL. mapping is NULL where nothing was mapped. */
const struct lp_location *lp_resolve_address(struct lp_location_cache *resolver, const struct lp_mapping *mapping,
					     uint64_t runtime_address, enum lp_address_kind kind);

/*
 * A probe's site, with the catalog's frames, so it needs no file. mapping is the one that holds the probed address,
 * or NULL. The probe and the site must outlive the symbolizer.
 */
const struct lp_location *lp_resolve_site(struct lp_location_cache *resolver, const struct lp_mapping *mapping,
					  uint64_t runtime_address, const struct lp_catalog_probe *probe,
					  const struct lp_catalog_site *site);
