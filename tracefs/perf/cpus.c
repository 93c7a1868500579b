/* Lists of CPUs, as sysfs and the -C flag spell them. */
#include "internal/tracefs/recorder.h"

#include "internal/base/file.h"

#include <ctype.h>

enum { MAX_CPUS = 8192 };

static bool read_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return *cpu < MAX_CPUS;
}

static bool parse_list(const char *text, bool listed[MAX_CPUS])
{
	for (;; text++) {
		unsigned long first, last;

		if (!read_cpu(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!read_cpu(&text, &last) || last < first)
				return false;
		}
		while (first <= last)
			listed[first++] = true;
		if (*text != ',')
			return *text == '\0' || *text == '\n';
	}
}

struct lp_error *lp_cpus_choose(const char *list, struct lp_cpus *cpus)
{
	LP_SCOPED(lp_text) text = { 0 };
	bool online[MAX_CPUS] = { 0 }, wanted[MAX_CPUS] = { 0 };

	LP_TRY(lp_file_read("/sys/devices/system/cpu/online", 1 << 16, &text));
	if (!parse_list(lp_text_string(&text), online))
		return lp_error_new(LP_SYSTEM, "cannot tell which CPUs are online");
	if (list && !parse_list(list, wanted))
		return lp_error_hint(lp_error_new(LP_USAGE, "'%s' is not a list of CPUs", list), "write one as 0,2-3");
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (wanted[cpu] && !online[cpu])
			return lp_error_hint(lp_error_new(LP_USAGE, "CPU %d is not online", cpu), "these are: %s",
					     lp_text_string(&text));
		if (list ? wanted[cpu] : online[cpu])
			LP_PUSH(cpus, cpu);
	}
	return NULL;
}
