/* The frame of the call at a site. */
#include "variables.h"

/* The prologue is the first row of the line table. Only an exact address can be in it without being at its start. */
bool lp_scope_in_prologue(const struct lp_scope *scope)
{
	const struct lp_site *site = scope->site;
	Dwarf_Addr row_address;

	if (site->is_at_entry || site->kind != LP_SITE_ADDRESS || !site->scope_count)
		return site->is_at_entry;

	Dwarf_Line *row = dwarf_getsrc_die(&site->scopes[site->scope_count - 1], site->value_address);

	return row && dwarf_lineaddr(row, &row_address) == 0 && row_address == site->function_entry;
}

const struct lp_term *lp_scope_goroutine(const struct lp_scope *scope)
{
	return lp_site_is_go(scope->site) ? lp_scope_register(scope, scope->variables->abi->goroutine_register) : NULL;
}

const struct lp_term *lp_scope_stack_top(const struct lp_scope *scope)
{
	enum { STACK_TOP_OFFSET = 8 };
	const struct lp_term *goroutine = lp_scope_goroutine(scope);

	if (!goroutine)
		return NULL;
	return lp_term_load(scope->arena, lp_scope_mapped(scope, goroutine, STACK_TOP_OFFSET), sizeof(uint64_t));
}

/* Go moves a stack when it grows, so there a frame is known by its offset from the stack's top. */
const struct lp_term *lp_scope_frame(const struct lp_scope *scope)
{
	const struct lp_term *cfa = lp_scope_cfa(scope), *top = lp_scope_stack_top(scope);

	return top ? lp_term_binary(scope->arena, LP_TERM_SUBTRACT, cfa, top) : cfa;
}

struct lp_scope lp_scope_on_entry(const struct lp_scope *scope)
{
	if (!scope->entry)
		return *scope;

	struct lp_scope on_entry = *scope;
	bool is_same_place =
		scope->site->kind != LP_SITE_RETURN && scope->entry->link_address == scope->site->link_address;

	on_entry.site = scope->entry;
	on_entry.entry = NULL;
	on_entry.moment = is_same_place ? LP_NOW : LP_ON_ENTRY;
	return on_entry;
}
