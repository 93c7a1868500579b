/* A memory sample's data source, in words. */
#include "keys.h"

struct bit_name {
	uint64_t bit;
	const char *name;
};

#define BIT(field, name) PERF_MEM_S(field, name)

static void add_alternative(struct lp_text *out, const char *name)
{
	if (out->size)
		lp_text_add(out, " or ");
	lp_text_add(out, name);
}

static void add_set_bits(struct lp_text *out, uint64_t source, const struct bit_name *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (source & names[i].bit)
			add_alternative(out, names[i].name);
}

static struct lp_value with_outcome(struct lp_text *places, bool is_hit, bool is_miss)
{
	if (!places->size)
		return lp_missing_value("not recorded");
	lp_text_add(places, is_hit ? " hit" : is_miss ? " miss" : "");
	return lp_string_value(lp_text_string(places));
}

struct lp_value lp_memory_level(const struct lp_counted *counted, struct lp_text *scratch)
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
	};
	static const char *const numbered[PERF_MEM_LVLNUM_NA + 1] = {
		[PERF_MEM_LVLNUM_L1] = "L1",	   [PERF_MEM_LVLNUM_L2] = "L2",
		[PERF_MEM_LVLNUM_L3] = "L3",	   [PERF_MEM_LVLNUM_L4] = "L4",
		[PERF_MEM_LVLNUM_CXL] = "CXL",	   [PERF_MEM_LVLNUM_IO] = "I/O",
		[PERF_MEM_LVLNUM_LFB] = "LFB/MAB", [PERF_MEM_LVLNUM_RAM] = "RAM",
		[PERF_MEM_LVLNUM_PMEM] = "PMEM",   [PERF_MEM_LVLNUM_ANY_CACHE] = "Any cache",
	};
	uint64_t source = counted->hit->data_source;
	const char *level = numbered[source >> PERF_MEM_LVLNUM_SHIFT & PERF_MEM_LVLNUM_NA];

	/* Newer kernels give the level both as a bit and as a number. */
	if (level)
		lp_text_printf(scratch, "%s%s", source & BIT(REMOTE, REMOTE) ? "Remote " : "", level);
	else
		add_set_bits(scratch, source, levels, LP_COUNT(levels));
	return with_outcome(scratch, source & BIT(LVL, HIT), source & BIT(LVL, MISS));
}

struct lp_value lp_memory_snoop(const struct lp_counted *counted, struct lp_text *scratch)
{
	static const struct bit_name answers[] = {
		{ BIT(SNOOP, NONE), "None" }, { BIT(SNOOP, HIT), "Hit" },  { BIT(SNOOP, MISS), "Miss" },
		{ BIT(SNOOP, HITM), "HitM" }, { BIT(SNOOPX, FWD), "Fwd" }, { BIT(SNOOPX, PEER), "Peer" },
	};

	add_set_bits(scratch, counted->hit->data_source, answers, LP_COUNT(answers));
	return with_outcome(scratch, false, false);
}

struct lp_value lp_memory_tlb(const struct lp_counted *counted, struct lp_text *scratch)
{
	static const struct bit_name places[] = {
		{ BIT(TLB, L1), "L1" }, { BIT(TLB, L2), "L2" }, { BIT(TLB, WK), "Walker" }, { BIT(TLB, OS), "Fault" }
	};
	uint64_t source = counted->hit->data_source;

	add_set_bits(scratch, source, places, LP_COUNT(places));
	return with_outcome(scratch, source & BIT(TLB, HIT), source & BIT(TLB, MISS));
}

struct lp_value lp_memory_locked(const struct lp_counted *counted, struct lp_text *scratch)
{
	const struct lp_hit *hit = counted->hit;

	if (!(hit->event->sample_type & PERF_SAMPLE_DATA_SRC) || hit->data_source & BIT(LOCK, NA))
		return lp_missing_value("not recorded");
	return (struct lp_value){ .kind = LP_VALUE_BOOL, .unsigned_number = !!(hit->data_source & BIT(LOCK, LOCKED)) };
}
