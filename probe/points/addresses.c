/* The points that name an exact place: FUNC+OFFS, 0xADDRESS and USDT marks. */
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"
#include "resolver.h"

#include <fnmatch.h>
#include <gelf.h>
#include <unistd.h>

static struct lp_error *check_boundary(struct lp_resolver *resolver, const struct lp_body *body, uint64_t address)
{
	const struct lp_node *node = lp_graph_around(lp_code_graph(resolver->code, body), address);
	const struct lp_point *point = resolver->point;
	size_t column = point->number_column ?: point->column;

	if (!node)
		return lp_error_at(LP_REFUSED, column,
				   "the code before 0x%llx cannot be decoded, so it may be inside an instruction",
				   (unsigned long long)address);
	if (node->instruction.address == address)
		return NULL;

	unsigned long long before = point->number - (address - node->instruction.address),
			   after = before + node->instruction.size;

	if (point->kind == LP_POINT_ADDRESS)
		return lp_error_hint(
			lp_error_at(LP_REFUSED, column, "0x%llx is inside an instruction", (unsigned long long)address),
			"the instructions around it start at 0x%llx and 0x%llx", before, after);
	return lp_error_hint(lp_error_at(LP_REFUSED, column, "%s+%llu is inside an instruction", point->function,
					 (unsigned long long)point->number),
			     "the instructions around it start at %s+%llu and %s+%llu", point->function, before,
			     point->function, after);
}

static struct lp_error *add_exact(struct lp_resolver *resolver, const struct lp_body *body, uint64_t address)
{
	struct lp_place place = lp_place_at(LP_SITE_ADDRESS, body, address);

	LP_TRY(check_boundary(resolver, body, address));
	/* The function's own first instruction is the function's, whatever was inlined there. */
	if (place.is_at_entry && place.owner != body->routine) {
		place.owner = body->routine;
		place.position = lp_routine_definition(body->routine);
		place.view = 0;
	}
	/* Room for patches has no rows, and is before the start of its function's DIE. */
	if (!body->routine && !place.position.line) {
		const struct lp_body *rest = lp_index_body_at(resolver->index, lp_extent_around(body, address)->to - 1);

		if (rest && rest->routine)
			place.position = lp_routine_definition(rest->routine);
	}
	lp_add_site(resolver, &place);
	return NULL;
}

static uint64_t size_from(const struct lp_copy *copy)
{
	const struct lp_extent *extent = lp_extent_around(copy->body, copy->entry);

	return extent ? extent->to - copy->entry : 0;
}

static bool is_original(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	return !lp_copy_is_inlined(copy) &&
	       (copy->is_named_exactly || lp_body_role(resolver, copy->body) == LP_ROLE_FUNCTION);
}

/* Offsets count from the symbol, as objdump's and the kernel's do. gcc's DWARF starts after any room for patches. */
static struct lp_error *add_offset(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	const struct lp_point *point = resolver->point;
	const struct lp_symbol *symbol = lp_binary_symbol_at(resolver->binary, copy->entry);
	unsigned long long room = symbol && symbol->size &&
						  copy->entry + size_from(copy) == symbol->link_address + symbol->size
					  ? copy->entry - symbol->link_address
					  : 0,
			   offset = point->number ?: room;

	if (offset < room)
		return lp_error_hint(lp_error_at(LP_REFUSED, point->number_column,
						 "%s+%llu is in the room that is left for patches", point->function,
						 offset),
				     "the function's own code starts at %s+%llu", point->function, room);
	if (offset - room >= size_from(copy))
		return lp_error_at(LP_NO_CODE, point->number_column,
				   "%s+%llu is past the end of the function, which has %llu bytes", point->function,
				   offset, room + size_from(copy));
	return add_exact(resolver, copy->body, copy->entry + offset - room);
}

struct lp_error *lp_add_offsets(struct lp_resolver *resolver, const struct lp_named_function *function)
{
	const struct lp_point *point = resolver->point;
	/* An offset means something in one piece of code only, so clones count only where there is nothing else. */
	bool has_original = LP_ANY(copy, &function->copies, is_original(resolver, copy));

	if (LP_ALL(copy, &function->copies, lp_copy_is_inlined(copy)))
		return lp_error_hint(lp_error_at(LP_NO_CODE, point->column,
						 "'%s' is always inlined, so an offset into it means nothing",
						 point->function),
				     "give a line instead; -L %s shows them", point->function);
	LP_EACH(copy, &function->copies)
		if (has_original ? is_original(resolver, copy) : !lp_copy_is_inlined(copy))
			LP_TRY(add_offset(resolver, copy));
	return NULL;
}

struct lp_error *lp_add_address(struct lp_resolver *resolver)
{
	const struct lp_point *point = resolver->point;
	const struct lp_body *body = lp_index_body_at(resolver->index, point->number);

	if (!body)
		return lp_error_hint(lp_error_at(LP_NOT_FOUND, point->column, "0x%llx is in no function of %s",
						 (unsigned long long)point->number, resolver->target->name),
				     "give a link-time address, as objdump and nm print them");
	return add_exact(resolver, body, point->number);
}

static struct lp_error *no_such_mark(struct lp_resolver *resolver, const struct lp_marks *marks)
{
	const struct lp_point *point = resolver->point;
	struct lp_error *err = lp_error_at(LP_NOT_FOUND, point->column, "%s has no mark %s:%s", resolver->target->name,
					   point->provider, point->mark);
	LP_SCOPED(lp_arena) arena = { 0 };
	LP_SCOPED_FREE struct lp_strings names = { 0 };

	if (!marks->count)
		return lp_error_hint(err, "it has no USDT marks at all");
	LP_EACH(mark, marks)
		LP_PUSH(&names, lp_arena_format(&arena, "%s:%s", mark->provider, mark->name));
	lp_hint_similar(err, lp_arena_format(&arena, "%s:%s", point->provider, point->mark), &names);
	return err->hint
		       ? err
		       : lp_error_hint(err, "its marks have names like %%%s; `readelf -n` lists them", names.items[0]);
}

static bool is_wanted_mark(const struct lp_point *point, const struct lp_mark *mark)
{
	/* perf puts sdt_ before the provider. */
	const char *provider = point->provider + (lp_starts_with(point->provider, "sdt_") ? strlen("sdt_") : 0);

	return (fnmatch(point->provider, mark->provider, 0) == 0 || fnmatch(provider, mark->provider, 0) == 0) &&
	       fnmatch(point->mark, mark->name, 0) == 0;
}

/*
 * The kernel raises a semaphore in the first writable mapping of its page of the file. lld and mold may put that page
 * at the end of an earlier segment too, which is writable until the program has been loaded.
 */
static bool is_mapped_twice(struct lp_binary *binary, uint64_t semaphore)
{
	uint64_t page = getpagesize(), offset;
	GElf_Phdr segment;

	if (!semaphore || !lp_binary_file_offset(binary, semaphore, &offset))
		return false;
	for (int i = 0; gelf_getphdr(lp_binary_elf(binary), i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) && segment.p_offset / page <= offset / page &&
		    offset / page * page < segment.p_offset + segment.p_filesz)
			return segment.p_vaddr - segment.p_offset != semaphore - offset;
	return false;
}

struct lp_error *lp_add_marks(struct lp_resolver *resolver)
{
	LP_SCOPED_FREE struct lp_marks marks = { 0 };
	bool may_stay_off = false;

	lp_binary_marks(resolver->binary, &marks);
	LP_EACH(mark, &marks) {
		if (!is_wanted_mark(resolver->point, mark))
			continue;

		struct lp_extent nop = { mark->link_address, mark->link_address + 1 };
		struct lp_body alone = { .entry = mark->link_address, .extents = { &nop, 1 } };
		struct lp_place place =
			lp_place_at(LP_SITE_MARK, lp_index_body_at(resolver->index, mark->link_address) ?: &alone,
				    mark->link_address);
		struct lp_site *site = lp_add_site(resolver, &place);

		if (site) {
			site->mark_arguments = mark->arguments;
			site->mark_semaphore = mark->semaphore;
			may_stay_off |= is_mapped_twice(resolver->binary, mark->semaphore);
		}
	}
	if (may_stay_off)
		lp_notice(
			resolver->notices, LP_WARNING,
			"the kernel cannot raise this mark's semaphore in a process that starts later, as its page is mapped twice\n"
			"attach with -p once the program runs, or link it with -z separate-loadable-segments");
	return resolver->sites->count || resolver->refusal ? NULL : no_such_mark(resolver, &marks);
}
