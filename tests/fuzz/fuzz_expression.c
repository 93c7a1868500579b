/* Any text either parses within the limits or gets an error that points into it. */
#include "internal/dwarf/expression.h"
#include "target.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	LP_SCOPED_FREE char *text = lp_strndup((const char *)data, size);

	for (int is_condition = 0; is_condition <= 1; is_condition++) {
		LP_SCOPED(lp_arena) arena = { 0 };
		const struct lp_expression *expression;
		size_t position = 0;
		LP_SCOPED(lp_error) *err =
			(is_condition ? lp_parse_condition : lp_parse_argument)(text, &position, &arena, &expression);

		if (err)
			assert(err->column >= 1 && err->column <= strlen(text) + 1);
		else
			assert(position <= strlen(text) && expression->depth <= LP_MAX_EXPRESSION_DEPTH);
	}
	return 0;
}
