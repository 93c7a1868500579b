/* Any text either parses into a spec that is fit for tracefs, or gets a syntax error that points into it. */
#include "internal/probe/spec.h"
#include "target.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	LP_SCOPED_FREE char *text = lp_strndup((const char *)data, size);
	LP_SCOPED(lp_spec) *spec = NULL;
	LP_SCOPED(lp_error) *err = lp_spec_parse(text, &spec);

	if (err) {
		assert(err->column >= 1 && err->column <= strlen(text) + 1);
		return 0;
	}
	assert(spec->point.function || spec->point.file || spec->point.mark || spec->point.kind == LP_POINT_ADDRESS);
	LP_EACH(argument, &spec->arguments)
		assert(argument->kind != LP_ARGUMENT_RAW || !strpbrk(argument->text, " \t\r\n#;"));
	return 0;
}
