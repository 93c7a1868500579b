/* The symbols that a packed capture carries, and the unwinding by its rows of a stack made of the same bytes. */
#include "../../report/symbols/kept.h"
#include "../../report/unwind/unwinder.h"
#include "target.h"

enum { MAPPED_SIZE = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint64_t zeros[LP_MAX_REGISTERS];
	LP_SCOPED(lp_symbolizer) *symbolizer = NULL;
	LP_SCOPED(lp_text) text = { 0 };
	LP_SCOPED_FREE struct lp_callchain chain = { 0 };

	if (lp_symbolizer_new(&(struct lp_symbol_options){ .inlines = true }, NULL, &symbolizer))
		abort();
	LP_SCOPED_FREE struct lp_location_cache *resolver = lp_location_cache_new(symbolizer);
	struct lp_mapping mapping =
		lp_symbolizer_map(symbolizer, NULL, &(struct lp_change){ .name = "[packed]", .size = MAPPED_SIZE });
	struct lp_space_node *root = lp_space_map(NULL, &mapping, &(struct lp_space_edit){ 0 });
	struct lp_stack_dump dump = {
		lp_arch_named("x86_64"), UINT64_MAX, { (const uint8_t *)zeros, sizeof(zeros) }, .stack = { data, size }
	};

	lp_kept_decode(lp_dso_state(mapping.dso), (struct lp_bytes){ data, size });
	for (uint64_t address = 0; address < MAPPED_SIZE; address++)
		lp_frame_srcline(&text, lp_resolve_address(resolver, &mapping, address, LP_ADDRESS_CODE)->frames);
	lp_unwind(resolver, &(struct lp_space){ .root = root }, &dump, &chain);
	lp_space_drop(root);
	lp_kept_encode(lp_dso_state(mapping.dso), &text);
	return 0;
}
