/* A place where one probe goes, with what is needed to read variables there. It borrows from its binary. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/vector.h"
#include "internal/dwarf/frames.h"
#include "internal/dwarf/habits.h"

enum lp_site_kind {
	LP_SITE_ENTRY,	   /* once per call, where the parameters are valid */
	LP_SITE_LINE,	   /* the start of a line's first statement */
	LP_SITE_ADDRESS,   /* FUNC+OFFS or 0xADDRESS */
	LP_SITE_RETURN,	   /* the kernel's return probe: placed at the entry, it fires after the return */
	LP_SITE_EXIT,	   /* a return instruction, before it runs */
	LP_SITE_TAIL_CALL, /* a jump that leaves the function: it is over, but its result is not known yet */
	LP_SITE_MARK,	   /* a USDT mark */
	LP_SITE_LANDING,   /* the instruction after a call of the function, in its caller */
};

#define LP_LAST_VIEW UINT32_MAX

/* An instruction that several paths lead to, of which only some run the probed line. */
struct lp_join {
	uint64_t link_address;
	const uint64_t *own_approaches; /* the instructions by which those come */
	size_t own_count;
};

/* A function that ends in a jump returns when its callee does. These places follow one call through the callees. */
enum lp_tail_step {
	LP_TAIL_LEAVE,	 /* the function's jump */
	LP_TAIL_STAY,	 /* where it goes on if that jump is a branch, and not taken */
	LP_TAIL_ARRIVE,	 /* a callee's entry, which other calls pass too */
	LP_TAIL_PASS_ON, /* a callee's own jump to the next */
};

struct lp_tail_watch {
	enum lp_tail_step step;
	const struct lp_site *site;
};

struct lp_tail_watches {
	const struct lp_tail_watch *items;
	size_t count;
};

/* A return address, told in a way that holds wherever its file is loaded. */
struct lp_landing {
	uint32_t page_offset;
	uint32_t call_bytes; /* the four before it */
};

struct lp_landings {
	const struct lp_landing *items;
	size_t count;
};

struct lp_site {
	enum lp_site_kind kind;
	uint32_t flags; /* on a branch that stands for one of its edges, the states that take it (flags.h); or 0 */
	uint64_t link_address; /* where the breakpoint goes */

	/*
	 * Where DWARF locations and CFI are looked up. It is link_address unless the site was moved. If anything is
	 * read, that is only done across instructions that change no register and no memory.
	 */
	uint64_t value_address;
	uint32_t view;		/* gcc's location view of this row at value_address, or LP_LAST_VIEW */
	uint32_t rowless_bytes; /* how many before value_address have no row of the line table */

	/* The out-of-line function around the site; 0 if unknown. For a .cold part, that of the function it left. */
	uint64_t function_entry;

	/*
	 * Nothing of the out-of-line function has run yet, so the arguments are where the calling convention put them.
	 * For a return site, it speaks of the entry where the probe is placed.
	 */
	bool is_at_entry;
	bool is_clone;	 /* in a copy (.isra, .constprop, .part) that does not follow the calling convention */
	bool is_inlined; /* the probed function is inlined here: an exit has no result register */

	struct lp_join join; /* zeroed, unless the site stands at one */
	bool is_subtracted;  /* from the total of a line */

	/* For an exit of a tail callee: a hit is due only in a call that these have followed there. Otherwise NULL. */
	const struct lp_tail_watches *tail_watches;
	struct lp_landings landings;  /* no hit is due on the way to one of these, which has a site of its own */
	const char *other_place;      /* for a landing in another file, which link_address is of: PATH:0xOFFSET */
	struct lp_binary *other_file; /* that file */

	/* The DIEs around the site, from the innermost block out to the unit. None without DWARF. */
	Dwarf_Die *scopes;
	size_t scope_count;
	struct lp_habits habits; /* of that unit */

	/* From the probed function and line outwards, at least one. An address alone cannot tell lines apart. */
	struct lp_source_frames frames;

	const char *mark_arguments; /* as the USDT note has them: "-4@%edi 8@%rsi" */
	uint64_t mark_semaphore;    /* link address, or 0 */
};

struct lp_sites {
	LP_ITEMS(struct lp_site);
	const char *
		doubt; /* why their hits may differ from the point's executions, and what to try; NULL if they do not */
	struct lp_arena arena;
};

static inline void lp_sites_release(struct lp_sites *sites)
{
	LP_RELEASE(sites);
	lp_arena_release(&sites->arena);
}
LP_DEFINE_SCOPED_VALUE(lp_sites)

static inline bool lp_site_kind_is_return(enum lp_site_kind kind)
{
	return kind == LP_SITE_RETURN || kind == LP_SITE_EXIT || kind == LP_SITE_TAIL_CALL || kind == LP_SITE_LANDING;
}

/* Whether a hit comes in the caller, with the return address popped. */
static inline bool lp_site_kind_is_in_caller(enum lp_site_kind kind)
{
	return kind == LP_SITE_RETURN || kind == LP_SITE_LANDING;
}

/* Go's calls move between threads and stacks. */
static inline bool lp_site_is_go(const struct lp_site *site)
{
	return site->habits.language == LP_LANGUAGE_GO;
}

/* The innermost function around a site, which may be an inlined one, and the out-of-line one; NULL without DWARF. */
Dwarf_Die *lp_site_function(const struct lp_site *site);
Dwarf_Die *lp_site_outer_function(const struct lp_site *site);
