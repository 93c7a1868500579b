/* A symbolized address. Equal pointers mean equal things, and all of it lives as long as the analysis. */
#pragma once

#include "internal/base/bytes.h"

/* A mapped file, the kernel, a module, the vdso or a process's JIT code. */
struct lp_dso {
	const char *path; /* as the capture has it */
	const char *name; /* as perf shows it: libc.so.6, [kernel.kallsyms] */
	struct lp_build_id build_id;
	bool is_kernel, is_guest;
};

/* Two functions with one name are two of these. */
struct lp_function {
	const char *name; /* as the source spells it */
	const struct lp_dso *dso;
	uint64_t link_address, size; /* 0 for an inlined one */
	const char *file;	     /* where it is defined, once lines were asked for; or NULL */
	unsigned int line;
};

struct lp_frame {
	const struct lp_function *function; /* NULL if unknown */
	const char *file;		    /* the whole path, or NULL */
	const struct lp_source_path *path;  /* for lp_frame_short_file() */
	unsigned int line;
	bool is_inline;
	const struct lp_location *location;
};

struct lp_location {
	const struct lp_dso *dso;	  /* NULL if nothing was mapped there */
	uint64_t address;		  /* link-time if the file was found, else its offset; run-time with no dso */
	const struct lp_function *symbol; /* the ELF symbol, which may be a clone (f.cold); NULL if unknown */
	uint64_t symbol_offset;
	const struct lp_frame *frames; /* innermost first; at least one */
	size_t frame_count;
};

/* The file's basename, with as many more components as tell it from the others seen so far. NULL if it has no file. */
const char *lp_frame_short_file(const struct lp_frame *frame);

static inline const char *lp_function_name(const struct lp_function *function)
{
	return function ? function->name : "[unknown]";
}

/* Where the frame's function starts, if that is in the frame's file and before its line; otherwise that line. */
static inline unsigned int lp_frame_first_line(const struct lp_frame *frame)
{
	const struct lp_function *function = frame->function;

	return function && function->line && function->file == frame->file ? LP_MIN(function->line, frame->line)
									   : frame->line;
}
