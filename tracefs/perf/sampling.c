/* The names of the events that are sampled, as perf spells them. */
#include "internal/tracefs/recorder.h"

#include <ctype.h>

enum { MAX_PRECISION = 3 };

static const struct {
	const char *name;
	enum perf_type_id type;
	uint64_t config;
} named_events[] = {
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
};

static bool choose_counter(const char *name, size_t length, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < LP_COUNT(named_events); i++) {
		if (strlen(named_events[i].name) == length && memcmp(named_events[i].name, name, length) == 0) {
			attr->type = named_events[i].type;
			attr->config = named_events[i].config;
			return true;
		}
	}
	/* rNNNN is a code from the processor's manual. */
	if (name[0] != 'r' || !isdigit((unsigned char)name[1]) || strspn(name + 1, "0123456789abcdef") != length - 1)
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(name + 1, NULL, 16);
	return true;
}

/* u and k keep user or kernel code; each p asks for a more precise address. */
static bool apply_modifiers(const char *modifiers, struct perf_event_attr *attr)
{
	bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');

	attr->exclude_kernel = user && !kernel;
	attr->exclude_user = kernel && !user;
	attr->exclude_hv = user || kernel;
	for (const char *letter = modifiers; *letter; letter++)
		if (*letter == 'p' && attr->precise_ip < MAX_PRECISION)
			attr->precise_ip++;
	return modifiers[strspn(modifiers, "ukp")] == '\0';
}

bool lp_sampling_event(const char *name, struct perf_event_attr *attr)
{
	size_t length = strcspn(name, ":");

	return choose_counter(name, length, attr) && apply_modifiers(name + length + (name[length] == ':'), attr);
}
