/* An ELF file with any bytes in it, through the readers of DIEs, line tables and instructions that find sites. */
#include "internal/base/file.h"
#include "internal/dwarf/index.h"
#include "internal/probe/resolve.h"
#include "target.h"

#include <sys/mman.h>

static void resolve(struct lp_target *target, const char *text)
{
	LP_SCOPED(lp_spec) *spec = NULL;
	LP_SCOPED(lp_sites) sites = { 0 };

	lp_error_free(lp_spec_parse(text, &spec)
			      ?: lp_resolve_point(target, &spec->point, &(struct lp_resolve_options){ 0 }, &sites));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* The seeds are tests/programs/sites/twin.c, with helper() inlined in one of them. */
	static const char *const specs[] = { "helper",	    "*",	"call_twin:2", "call_twin%return",
					     "call_twin+1", "twin.c:6", "%a:b" };
	LP_SCOPED_FD int fd = memfd_create("binary", 0);
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", fd);
	LP_SCOPED(lp_target) *target = NULL;
	LP_SCOPED(lp_listing) listing = { 0 };
	LP_SCOPED(lp_error) *err =
		lp_file_write(fd, data, size)
			?: lp_target_open(&(struct lp_target_request){ .path = path, .name = "binary" }, &target);
	Dwarf_Die die;

	if (err || !target->index)
		return 0;
	for (size_t i = 0; i < LP_COUNT(specs); i++)
		resolve(target, specs[i]);
	lp_error_free(lp_resolve_listing(target, "call_twin:0-20", &(struct lp_resolve_options){ 0 }, &listing));
	lp_index_find(target->index, LP_NAME_VARIABLE, "sink", &die);
	return 0;
}
