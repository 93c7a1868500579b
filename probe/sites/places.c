/* Making a place in the code, naming it and refusing it. */
#include "../points/folded.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/symbols.h"

struct lp_place lp_place_at(enum lp_site_kind kind, const struct lp_body *body, uint64_t address)
{
	struct lp_place place = { .kind = kind,
				  .body = body,
				  .owner = lp_body_innermost_at(body, address),
				  .address = address,
				  .view = LP_LAST_VIEW,
				  .is_at_entry = address == body->entry };

	LP_EACH(extent, &body->extents) {
		bool holds_it = body->unit && extent->from <= address && address < extent->to;
		struct lp_rows rows =
			holds_it ? lp_unit_rows_in(body->unit, (struct lp_extent){ extent->from, address + 1 })
				 : (struct lp_rows){ 0 };
		const struct lp_row *row = rows.count ? &rows.items[rows.count - 1] : NULL;

		if (row)
			place.position = (struct lp_position){ lp_unit_file(body->unit, row->file_number), row->line,
							       row->column };
	}
	return place;
}

char *lp_describe_address(struct lp_resolver *resolver, uint64_t address)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(resolver->binary, address);

	if (!symbol)
		return lp_format("0x%llx", (unsigned long long)address);

	LP_SCOPED_FREE char *demangled = lp_demangle(symbol->name, false);

	return lp_format("%s+%llu", demangled ?: symbol->name, (unsigned long long)(address - symbol->link_address));
}

void lp_refuse(struct lp_resolver *resolver, struct lp_error *err)
{
	resolver->refused_count++;
	if (resolver->refusal)
		lp_error_free(err);
	else
		resolver->refusal = err;
}
