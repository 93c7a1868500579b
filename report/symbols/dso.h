/* The inside of the symbolizer. Each dso has a lock that guards all of it; of what it hands out, only blanks change. */
#pragma once

#include "symbolizer.h"

#include "internal/base/map.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/ranges.h"
#include "internal/tracefs/kernel.h"

#include <pthread.h>

/* The kind says what an offset counts from. */
enum lp_dso_kind {
	LP_DSO_FILE,	   /* the start of the file */
	LP_DSO_VDSO,	   /* likewise */
	LP_DSO_KERNEL,	   /* its anchor symbol, so that offsets do not depend on KASLR */
	LP_DSO_MODULE,	   /* the start of its code */
	LP_DSO_ONE_SYMBOL, /* the start of that symbol */
	LP_DSO_JIT,	   /* address 0 */
	LP_DSO_MEMORY,	   /* address 0; it has no symbols */
};

struct lp_linked_symbol {
	const char *name; /* the linkage name; NULL for no symbol */
	uint64_t link_address, size;
};

/* All that files, or a capture's own sections, say of one offset. */
struct lp_description {
	uint64_t address; /* as in a location */
	struct lp_linked_symbol symbol;
	struct lp_linked_symbol origin; /* the function that the symbol is, or is a clone of */
	struct lp_source_frames frames;
};

struct lp_symbolized_place {
	uint64_t offset;
	uint64_t is_data; /* as wide as it is because this is a key */
};

/* Two neighbours in a chain of frame pointers. */
struct lp_chain_gap {
	uint64_t return_offset;
	uint64_t callee; /* the link address of the function before it; 0 if that is in another dso */
};

struct lp_dso_state {
	struct lp_dso dso; /* first, so that either leads to the other */
	enum lp_dso_kind kind;
	struct lp_symbolizer *symbolizer;
	const struct lp_capture_header *header; /* of the first capture that mapped it */
	const char *reach, *root;		/* see struct lp_capture_file_id */
	const char *anchor;			/* the kernel's: _text or _stext; NULL if its address is unknown */
	uint64_t runtime_base, size;		/* where offset 0 was, and how much was mapped, that first time */

	pthread_mutex_t lock;
	bool was_opened, were_lines_sought;
	struct lp_error *failure; /* why it has no file, until that has been said */
	struct lp_binary *binary;
	struct lp_frame_finder *frames; /* through lp_dso_frames() */
	uint64_t link_base;		/* the kernel's anchor in vmlinux */
	const struct lp_kallsyms *kallsyms;
	uint64_t kallsyms_base; /* offset 0 in them */
	struct lp_address_ranges jit_ranges;
	struct lp_strings jit_names;

	struct lp_map kept_descriptions; /* from the capture, by place */
	struct lp_map rows;		 /* by offset; also from the capture */
	struct lp_map gaps;		 /* how far from a gap's return address the skipped one is, or 0; likewise */
	struct lp_map locations, functions;
	struct lp_map paths; /* the symbolizer's, by the address of the text that a description has */
	struct lp_text function_key;
	struct lp_arena arena;
};

struct lp_header_index {
	size_t file_count, section_count; /* how many of them have been indexed */
	const char *root;		  /* of the container that is being recorded, or NULL */
	struct lp_map files;		  /* places among the header's build ids, by path */
	struct lp_map kept;		  /* the kept symbols that have not been decoded yet */
};

struct lp_source_path {
	const char *text;
	const char *_Atomic shown;	 /* the end of text that tells it from its namesakes */
	struct lp_source_path *namesake; /* the next with the same basename */
};

struct lp_kallsyms_file {
	bool was_read;
	struct lp_kallsyms symbols;
};

struct lp_symbolizer {
	struct lp_symbol_options options;
	const struct lp_notices *notices;
	struct lp_dso_state *nowhere; /* holds the locations of unmapped addresses */
	bool leaves_blanks;
	_Atomic size_t next_to_fill; /* among the dsos */

	pthread_mutex_t lock; /* for what follows; it may be taken while a dso's is held */
	struct lp_map dsos;
	struct lp_map headers;

	struct lp_map paths, basenames;
	struct lp_map hints; /* those that have been given */
	struct lp_kallsyms_file kallsyms, guest_kallsyms;
};

static inline struct lp_dso_state *lp_dso_state(const struct lp_dso *dso)
{
	return (struct lp_dso_state *)dso;
}

/* What tells dsos apart. */
void lp_dso_key(struct lp_text *out, const char *path, const struct lp_build_id *build_id);

/* The dso of a probe whose hit fell in no mapping. */
struct lp_dso_state *lp_symbolizer_file(struct lp_symbolizer *symbolizer, const char *path,
					const struct lp_build_id *build_id);

/* The same pointer for the same path, once . and .. are resolved. */
const struct lp_source_path *lp_symbolizer_path(struct lp_symbolizer *symbolizer, const char *path);

const struct lp_cfi_row *lp_resolve_cfi(struct lp_location_cache *resolver, const struct lp_mapping *mapping,
					uint64_t runtime_address);

/* For a blank location too. False if it has no symbol. */
bool lp_location_symbol_start(const struct lp_location *location, uint64_t *link_address);

/* The rest is called with the dso's lock held. */

/* It looks in the capture's sections first, and opens the dso's files only for what those lack. */
struct lp_description lp_dso_describe(struct lp_dso_state *dso, struct lp_symbolized_place place, bool with_lines);
const struct lp_cfi_row *lp_dso_cfi(struct lp_dso_state *dso, uint64_t offset);

/* Adds the places that have been asked about to a set. */
void lp_dso_list_places(const struct lp_dso_state *dso, struct lp_map *places);

/* Reads ahead, on all cores, for the code at the starts of these ranges. */
void lp_dso_expect_lines(struct lp_dso_state *dso, const struct lp_address_ranges *offsets);

void lp_dso_open(struct lp_dso_state *dso);
void lp_dso_report_failure(struct lp_dso_state *dso);
struct lp_binary_options lp_dso_binary_options(const struct lp_dso_state *dso);
struct lp_frame_finder *lp_dso_frames(struct lp_dso_state *dso); /* of one that has a binary */

struct lp_error *lp_dso_open_file(struct lp_dso_state *dso);
struct lp_error *lp_dso_open_vdso(struct lp_dso_state *dso);
struct lp_error *lp_dso_open_kernel(struct lp_dso_state *dso);
struct lp_error *lp_dso_open_module(struct lp_dso_state *dso);
struct lp_error *lp_dso_open_jit(struct lp_dso_state *dso);

bool lp_module_link_address(struct lp_binary *module, uint64_t offset, uint64_t *link_address);
struct lp_linked_symbol lp_kallsyms_symbol(const struct lp_dso_state *dso, uint64_t offset);
struct lp_linked_symbol lp_jit_symbol(const struct lp_dso_state *dso, uint64_t offset);

/* Whether the kernel that runs here is the one that the dso's capture ran on. */
bool lp_dso_ran_on_this_kernel(const struct lp_dso_state *dso);

/* Whether a kernel or a module is the very build that is loaded here. */
bool lp_dso_is_running_here(const struct lp_dso_state *dso);
