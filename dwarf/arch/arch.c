/* Finds an architecture by its ELF machine or by its name. */
#include "tables.h"

#include <string.h>
#include <sys/utsname.h>

static const struct lp_arch *const arches[] = { &lp_arch_x86_64, &lp_arch_arm64, &lp_arch_i386 };

const struct lp_arch *lp_arch_for_machine(uint16_t elf_machine)
{
	for (size_t i = 0; i < LP_COUNT(arches); i++)
		if (arches[i]->elf_machine == elf_machine)
			return arches[i];
	return NULL;
}

const struct lp_arch *lp_arch_named(const char *name)
{
	for (size_t i = 0; name && i < LP_COUNT(arches); i++)
		if (strcmp(arches[i]->name, name) == 0)
			return arches[i];
	return NULL;
}

const struct lp_arch *lp_arch_host(void)
{
	struct utsname host;

	return uname(&host) == 0 ? lp_arch_named(host.machine) : NULL;
}

struct lp_processor lp_host_processor(void)
{
	const struct lp_arch *host = lp_arch_host();

	return host ? (struct lp_processor){ host->idle_routine, host->vector_store } : (struct lp_processor){ 0 };
}

bool lp_arch_runs_here(const struct lp_arch *arch)
{
	return arch && (arch->kernel ?: arch) == lp_arch_host();
}
