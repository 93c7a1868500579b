/*
 * A C++ compiler makes up to three functions of one constructor or destructor, and one may run the next: `delete` calls
 * D0, which calls D1 or D2. That is one call in the source. So is that of a coroutine, whose body becomes a function
 * that runs at each resumption.
 */
#include "internal/base/string.h"
#include "internal/dwarf/die.h"
#include "internal/dwarf/symbols.h"
#include "resolver.h"

static const char *linkage_name_of(struct lp_routine *routine)
{
	Dwarf_Die die = lp_routine_die(routine);

	return lp_die_linkage_name(&die);
}

static const char *name_at(struct lp_resolver *resolver, uint64_t address)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(resolver->binary, address);

	return symbol && symbol->link_address == address ? symbol->name : NULL;
}

static bool is_variant(const char *name)
{
	return lp_is_listed(name, "_ZN*D[01]Ev* _ZN*C1*");
}

/* Whether two mangled names differ only in the variant, and the first is the one that may run the second. */
static bool may_run(const char *outer, const char *inner)
{
	size_t at = 0;

	if (!is_variant(outer) || !inner)
		return false;
	while (outer[at] && outer[at] == inner[at])
		at++;
	if (!at || !strchr("CD", outer[at - 1]) || outer[at] < '0' || outer[at] >= inner[at] || inner[at] > '2')
		return false;

	size_t length = strcspn(outer + at + 1, "."); /* up to a clone's suffix */

	return length == strcspn(inner + at + 1, ".") && !strncmp(outer + at + 1, inner + at + 1, length);
}

static bool calls_variant(struct lp_resolver *resolver, const struct lp_copy *copy, const char *name)
{
	const struct lp_graph *graph = lp_code_graph(resolver->code, copy->body);

	return LP_ANY(node, graph,
		      node->leads_outside &&
			      lp_body_innermost_at(copy->body, node->instruction.address) == copy->routine &&
			      may_run(name, name_at(resolver, node->instruction.target)));
}

/* gcc gives the parts the coroutine's name, and its frame for a parameter. */
static bool takes_frame(struct lp_routine *routine)
{
	Dwarf_Die die = lp_routine_die(lp_routine_root(routine));

	if (lp_die_flag(&die, DW_AT_artificial))
		LP_EACH_CHILD(child, &die)
			if (dwarf_tag(&child) == DW_TAG_formal_parameter)
				return !strcmp(dwarf_diename(&child) ?: "", "frame_ptr");
	return false;
}

bool lp_routine_is_async(struct lp_routine *routine)
{
	return lp_starts_with(lp_routine_root(routine)->name ?: "", "{async_fn#");
}

enum lp_coroutine_part lp_coroutine_part(struct lp_resolver *resolver, struct lp_routine *routine)
{
	if (!routine || lp_unit_habits(routine->unit)->language != LP_LANGUAGE_CXX)
		return routine && lp_routine_is_async(routine) ? LP_COROUTINE_BODY : LP_NO_COROUTINE_PART;

	const char *name = routine->is_inlined || !routine->has_code ? linkage_name_of(routine)
								     : name_at(resolver, lp_routine_entry(routine));

	if (lp_is_listed(name, "*.destroy *.cleanup"))
		return LP_COROUTINE_CLEANUP;
	return lp_is_listed(name, "*.resume") || takes_frame(routine) ? LP_COROUTINE_BODY : LP_NO_COROUTINE_PART;
}

/* Of two variants, one that is out of line is kept, since it has a return. */
bool lp_copy_is_extra_variant(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	const char *name = copy->routine ? linkage_name_of(copy->routine) : name_at(resolver, copy->entry);

	if (!strchr(resolver->point->function ?: "", '{') && !copy->is_named_exactly &&
	    lp_coroutine_part(resolver, copy->routine))
		return true;
	/* A linkage name means that variant alone. */
	if (!name || lp_starts_with(resolver->point->function ?: "", "_Z"))
		return false;
	if (lp_copy_is_inlined(copy) && may_run(linkage_name_of(lp_routine_parent(copy->routine)), name))
		return true;
	return is_variant(name) && calls_variant(resolver, copy, name);
}
