/* A memory sample's data source, in perf's words. */
#include "data_source.h"

#include <linux/perf_event.h>

#define BIT(field, name) PERF_MEM_S(field, name)

/* Each list of these ends with a zeroed one. */
struct bit_name {
	uint64_t bit;
	const char *name;
};

static bool add_set_bits(struct lp_text *out, uint64_t source, const struct bit_name *names)
{
	size_t start = out->size;

	for (; names->name; names++) {
		if (!(source & names->bit))
			continue;
		lp_text_add(out, out->size > start ? " or " : "");
		lp_text_add(out, names->name);
	}
	return out->size > start;
}

static void add_outcome(struct lp_text *out, uint64_t source, uint64_t hit, uint64_t miss)
{
	lp_text_add(out, source & hit ? " hit" : source & miss ? " miss" : "");
}

bool lp_data_source_level(struct lp_text *out, uint64_t source)
{
	static const struct bit_name levels[] = {
		{ BIT(LVL, L1), "L1" },
		{ BIT(LVL, LFB), "LFB/MAB" },
		{ BIT(LVL, L2), "L2" },
		{ BIT(LVL, L3), "L3" },
		{ BIT(LVL, LOC_RAM), "Local RAM" },
		{ BIT(LVL, REM_RAM1), "Remote RAM (1 hop)" },
		{ BIT(LVL, REM_RAM2), "Remote RAM (2 hops)" },
		{ BIT(LVL, REM_CCE1), "Remote Cache (1 hop)" },
		{ BIT(LVL, REM_CCE2), "Remote Cache (2 hops)" },
		{ BIT(LVL, IO), "I/O" },
		{ BIT(LVL, UNC), "Uncached" },
		{ 0 },
	};
	static const char *const numbered[PERF_MEM_LVLNUM_NA + 1] = {
		[PERF_MEM_LVLNUM_L1] = "L1",	   [PERF_MEM_LVLNUM_L2] = "L2",
		[PERF_MEM_LVLNUM_L3] = "L3",	   [PERF_MEM_LVLNUM_L4] = "L4",
		[PERF_MEM_LVLNUM_CXL] = "CXL",	   [PERF_MEM_LVLNUM_IO] = "I/O",
		[PERF_MEM_LVLNUM_LFB] = "LFB/MAB", [PERF_MEM_LVLNUM_RAM] = "RAM",
		[PERF_MEM_LVLNUM_PMEM] = "PMEM",   [PERF_MEM_LVLNUM_ANY_CACHE] = "Any cache",
	};
	const char *level = numbered[source >> PERF_MEM_LVLNUM_SHIFT & PERF_MEM_LVLNUM_NA];

	/* Newer kernels give the level both as a bit and as a number. */
	if (level) {
		lp_text_add(out, source & BIT(REMOTE, REMOTE) ? "Remote " : "");
		lp_text_add(out, level);
	} else if (!add_set_bits(out, source, levels)) {
		return false;
	}
	add_outcome(out, source, BIT(LVL, HIT), BIT(LVL, MISS));
	return true;
}

bool lp_data_source_snoop(struct lp_text *out, uint64_t source)
{
	static const struct bit_name answers[] = {
		{ BIT(SNOOP, NONE), "None" },
		{ BIT(SNOOP, HIT), "Hit" },
		{ BIT(SNOOP, MISS), "Miss" },
		{ BIT(SNOOP, HITM), "HitM" },
		{ BIT(SNOOPX, FWD), "Fwd" },
		{ BIT(SNOOPX, PEER), "Peer" },
		{ 0 },
	};

	return add_set_bits(out, source, answers);
}

bool lp_data_source_tlb(struct lp_text *out, uint64_t source)
{
	static const struct bit_name places[] = {
		{ BIT(TLB, L1), "L1" },
		{ BIT(TLB, L2), "L2" },
		{ BIT(TLB, WK), "Walker" },
		{ BIT(TLB, OS), "Fault" },
		{ 0 },
	};

	if (!add_set_bits(out, source, places))
		return false;
	add_outcome(out, source, BIT(TLB, HIT), BIT(TLB, MISS));
	return true;
}

void lp_data_source_text(struct lp_text *out, uint64_t source)
{
	static const struct bit_name operations[] = {
		{ BIT(OP, LOAD), "LOAD" },
		{ BIT(OP, STORE), "STORE" },
		{ BIT(OP, PFETCH), "PFETCH" },
		{ BIT(OP, EXEC), "EXEC" },
		{ 0 },
	};
	static const struct bit_name blockers[] = { { BIT(BLK, DATA), "Data" }, { BIT(BLK, ADDR), "Addr" }, { 0 } };

	lp_text_add(out, "|OP ");
	lp_text_add(out, add_set_bits(out, source, operations) ? "|LVL " : "N/A|LVL ");
	lp_text_add(out, lp_data_source_level(out, source) ? "|SNP " : "N/A|SNP ");
	lp_text_add(out, lp_data_source_snoop(out, source) ? "|TLB " : "N/A|TLB ");
	lp_text_add(out, lp_data_source_tlb(out, source) ? "|LCK " : "N/A|LCK ");
	lp_text_add(out, source & BIT(LOCK, NA) ? "N/A|BLK " : source & BIT(LOCK, LOCKED) ? "Yes|BLK " : "No|BLK ");
	lp_text_add(out, add_set_bits(out, source, blockers) ? "" : "N/A");
}
