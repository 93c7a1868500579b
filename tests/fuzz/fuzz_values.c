/* An ELF file with any bytes in it, through the readers of location lists, their views, expressions and types. */
#include "internal/base/file.h"
#include "internal/probe/plan.h"
#include "internal/probe/variables.h"
#include "target.h"

#include <assert.h>
#include <sys/mman.h>

/* Whatever is planned can be read back from a capture. */
static void check_catalog(const struct lp_catalog *catalog)
{
	LP_SCOPED(lp_text) written = { 0 };
	LP_SCOPED(lp_catalog) again = { 0 };

	lp_catalog_encode(catalog, &written);

	LP_SCOPED(lp_error) *err =
		lp_catalog_decode((struct lp_bytes){ (uint8_t *)written.data, written.size }, &again);

	assert(!err);
}

static void plan_spec(struct lp_target *target, const char *text, bool may_use_bpf)
{
	LP_SCOPED(lp_spec) *spec = NULL;
	LP_SCOPED(lp_plan) *plan = NULL;
	LP_SCOPED(lp_error) *err =
		lp_spec_parse(text, &spec)
			?: lp_plan_new(target, spec, &(struct lp_plan_options){ .may_use_bpf = may_use_bpf }, &plan);

	if (!err)
		check_catalog(&plan->catalog);
}

static void list_variables(struct lp_target *target, const char *text)
{
	struct lp_variable_options options = { .with_globals = true, .with_ranges = true };
	LP_SCOPED(lp_spec) *spec = NULL;
	LP_SCOPED(lp_variable_listing) listing = { 0 };

	lp_error_free(lp_spec_parse(text, &spec) ?: lp_list_variables(target, &spec->point, &options, &listing));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* The seeds are tests/programs/values/seed.c. */
	static const char *const specs[] = { "work:6 $vars", "work:8 $vars own values[i] if pair->name == \"a\"",
					     "work:9 $vars *pair", "peek:2 *pointer", "work%return $retval $params" };
	LP_SCOPED_FD int fd = memfd_create("binary", 0);
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", fd);
	LP_SCOPED(lp_target) *target = NULL;
	LP_SCOPED(lp_error) *err =
		lp_file_write(fd, data, size)
			?: lp_target_open(&(struct lp_target_request){ .path = path, .name = "binary" }, &target);

	if (err || !target->index)
		return 0;
	for (size_t i = 0; i < LP_COUNT(specs); i++)
		plan_spec(target, specs[i], i % 2);
	list_variables(target, "work:8");
	return 0;
}
