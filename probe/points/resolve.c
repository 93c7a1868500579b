/* From a spec's point to its sites: one function for each kind of point, and what they all end with. */
#include "internal/base/escape.h"
#include "internal/base/file.h"
#include "internal/base/map.h"
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"
#include "resolver.h"

static struct lp_error *add_function_sites(struct lp_resolver *resolver)
{
	LP_SCOPED(lp_named_function) function = { 0 };

	LP_TRY(lp_find_function(resolver, &function));
	if (resolver->point->kind == LP_POINT_OFFSET)
		return lp_add_offsets(resolver, &function);
	if (resolver->point->kind == LP_POINT_RETURN)
		return lp_add_returns(resolver, &function);
	lp_add_entries(resolver, &function);
	lp_judge_entries(resolver, &function);
	return NULL;
}

static struct lp_error *(*const adders[])(struct lp_resolver *resolver) = {
	[LP_POINT_ENTRY] = add_function_sites,	[LP_POINT_OFFSET] = add_function_sites,
	[LP_POINT_RETURN] = add_function_sites, [LP_POINT_RELATIVE_LINE] = lp_add_lines,
	[LP_POINT_LINE] = lp_add_lines,		[LP_POINT_PATTERN] = lp_add_pattern,
	[LP_POINT_ADDRESS] = lp_add_address,	[LP_POINT_MARK] = lp_add_marks,
};

static int by_address(const void *a, const void *b)
{
	const struct lp_site *first = a, *second = b;

	return LP_COMPARE(first->link_address, second->link_address) ?: LP_COMPARE(first->value_address, second->value_address) ?: LP_COMPARE(first->view, second->view);
}

/* Two statements can start at one address, each with its own view, and each is a hit. */
static bool is_repeat(const struct lp_site *site, const struct lp_site *before)
{
	if (by_address(site, before) != 0)
		return false;
	return !site->is_inlined || site->frames.items[0].line == before->frames.items[0].line;
}

void lp_tidy_sites(struct lp_sites *sites)
{
	LP_SORT(sites, by_address);
	LP_DROP_REPEATS(site, last, sites, is_repeat(site, last));
}

static struct lp_error *no_sites(struct lp_resolver *resolver)
{
	if (resolver->refusal)
		return LP_TAKE(resolver->refusal);
	if (resolver->options->no_inlines)
		return lp_error_hint(
			lp_error_at(LP_NO_CODE, resolver->point->column, "this code exists only in inlined copies"),
			"leave out --no-inlines");
	return lp_error_at(LP_NO_CODE, resolver->point->column, "the compiler left no place where this starts");
}

static void note_doubt(struct lp_resolver *resolver)
{
	struct lp_sites *sites = resolver->sites;
	const struct lp_source_frame *frame = sites->items->frames.items;
	bool is_line = sites->items->kind == LP_SITE_LINE && frame->file;

	sites->doubt = lp_doubt_text(resolver->doubt);
	if (resolver->exact_line)
		sites->doubt = lp_arena_format(&sites->arena, "%s; the nearest exact line is %s", sites->doubt,
					       resolver->exact_line);
	if (is_line && resolver->point->kind != LP_POINT_PATTERN)
		lp_notice(resolver->notices, LP_NOTE, "the count of %s:%u may be inexact: %s", lp_basename(frame->file),
			  frame->line, sites->doubt);
	else
		lp_notice(resolver->notices, LP_NOTE, "the count of %s may be inexact: %s",
			  resolver->point->pattern ?: resolver->point->function, sites->doubt);
}

struct lp_error *lp_resolve_point(struct lp_target *target, const struct lp_point *point,
				  const struct lp_resolve_options *options, struct lp_sites *sites)
{
	LP_SCOPED(lp_resolver) resolver = { 0 };

	if (!target->binary)
		return lp_target_resolve_kallsyms(target, point, sites);
	LP_TRY(lp_resolver_start(&resolver, target, point, options, sites));
	LP_TRY(adders[point->kind](&resolver));
	lp_tidy_sites(sites);
	if (!sites->count)
		return no_sites(&resolver);
	if (options->max_sites && sites->count > options->max_sites)
		return lp_error_hint(lp_error_at(LP_LIMIT, point->column,
						 "this has %zu sites, and --max-probes allows %zu", sites->count,
						 options->max_sites),
				     "raise the limit, or narrow the point with @FILE or --no-inlines");
	if (resolver.refusal)
		lp_notice(target->notices, LP_WARNING,
			  "%zu of %zu places are left out, so their hits will be missing; the first: %s",
			  resolver.refused_count, resolver.refused_count + sites->count, resolver.refusal->message);
	if (resolver.doubt)
		note_doubt(&resolver);
	else if (resolver.refusal)
		sites->doubt = lp_doubt_text(LP_DOUBT_REFUSED);
	return NULL;
}

struct lp_error *lp_resolve_entry_of(struct lp_target *target, const struct lp_site *site, struct lp_arena *arena,
				     struct lp_site *ret)
{
	const struct lp_body *body = target->index ? lp_index_body_at(target->index, site->function_entry) : NULL;
	LP_SCOPED(lp_resolver) resolver = { 0 };
	struct lp_sites sites = { 0 };

	if (!target->binary) {
		*ret = *site;
		ret->kind = LP_SITE_ENTRY;
		ret->link_address = ret->value_address = site->function_entry;
		ret->is_at_entry = true;
		return NULL;
	}
	if (!body)
		return lp_error_new(LP_REFUSED, "the function's entry is not known");
	LP_TRY(lp_resolver_start(&resolver, target, NULL, NULL, &sites));

	struct lp_place entry = lp_body_entry(&resolver, body, false);

	sites.arena = *arena;
	if (lp_add_site(&resolver, &entry))
		*ret = sites.items[0];
	*arena = sites.arena;
	LP_RELEASE(&sites);
	return LP_TAKE(resolver.refusal);
}

static void describe_copy(struct lp_target *target, const struct lp_site *site, struct lp_text *out)
{
	const struct lp_source_frame *host = &site->frames.items[site->frames.count - 1];
	const struct lp_symbol *symbol =
		target->binary ? lp_binary_symbol_at(target->binary, site->link_address) : NULL;
	size_t stem = 0;

	if (symbol)
		lp_symbol_role(symbol->name, &stem);
	lp_text_add(out, site->is_inlined ? "inlined in " : "");
	lp_text_safe(out, host->function ?: "a function without a name");
	lp_text_safe(out, symbol ? symbol->name + stem : "");
	if (site->is_inlined && host->file) {
		lp_text_add(out, " (");
		lp_text_safe(out, lp_basename(host->file));
		lp_text_printf(out, ":%u)", host->line);
	}
}

void lp_sites_describe(struct lp_target *target, const struct lp_sites *sites, struct lp_text *out)
{
	enum { MAX_SHOWN = 8 };
	LP_SCOPED(lp_map) shown = { 0 };
	size_t left = sites->count;

	lp_text_printf(out, "%zu site%s: ", sites->count, lp_plural(sites->count));
	for (const struct lp_site *site = sites->items; left && shown.values.count < MAX_SHOWN; site++, left--) {
		LP_SCOPED(lp_text) copy = { 0 };

		describe_copy(target, site, &copy);
		if (lp_map_add(&shown, copy.data, copy.size))
			lp_text_printf(out, "%s%s", shown.values.count > 1 ? ", " : "", lp_text_string(&copy));
	}
	if (left)
		lp_text_printf(out, ", and %zu more", left);
}
