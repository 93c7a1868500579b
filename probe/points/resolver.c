/* The start and the end of one search for sites. */
#include "resolver.h"
#include "../flow/equations.h"
#include "../flow/texts.h"
#include "../sites/landmarks.h"
#include "internal/base/map.h"
#include "internal/dwarf/symbols.h"

struct lp_error *lp_resolver_start(struct lp_resolver *resolver, struct lp_target *target, const struct lp_point *point,
				   const struct lp_resolve_options *options, struct lp_sites *sites)
{
	static const struct lp_point no_point;
	static const struct lp_resolve_options no_options;
	struct lp_error *err = target->code ? NULL : lp_code_new(target->binary, &target->code);

	options = options ?: &no_options;
	lp_index_look_for_sources(target->index, options->source_root, target->modified.tv_sec);
	*resolver = (struct lp_resolver){ .target = target,
					  .binary = target->binary,
					  .index = target->index,
					  .code = target->code,
					  .point = point ?: &no_point,
					  .options = options,
					  .sites = sites,
					  .merged = LP_MAP_OF(const char *),
					  .notices = target->notices };
	return err;
}

static void release_landmarks(struct lp_resolver *resolver)
{
	LP_EACH_VALUE(struct lp_landmarks, landmarks, &resolver->landmarks) {
		free(landmarks->items);
		lp_tracing_free(landmarks->tracing);
		LP_RELEASE(&landmarks->arcs);
		LP_RELEASE(&landmarks->lines);
		LP_RELEASE(&landmarks->labels);
		lp_map_release(&landmarks->successions);
		LP_RELEASE(&landmarks->instructions);
	}
	lp_map_release(&resolver->landmarks);
}

static void release_equations(struct lp_resolver *resolver)
{
	LP_EACH_VALUE(struct lp_equations, equations, &resolver->equations) {
		LP_EACH(unknown, equations)
			LP_RELEASE(&unknown->starts);
		lp_network_release(&equations->network);
		lp_network_release(&equations->sure_network);
		LP_RELEASE(&equations->ranking);
		LP_RELEASE(&equations->inlined_entries);
		LP_RELEASE(&equations->tracings);
		LP_RELEASE(equations);
	}
	lp_map_release(&resolver->equations);
	lp_map_release(&resolver->weights);
}

static void release_syntaxes(struct lp_resolver *resolver)
{
	LP_EACH(syntax, &resolver->syntaxes.values)
		lp_syntax_release(*syntax);
	lp_map_release(&resolver->syntaxes);
	LP_EACH_VALUE(struct lp_coded_file, coded, &resolver->coded_files)
		lp_map_release(&coded->calls);
	lp_map_release(&resolver->coded_files);
}

void lp_resolver_release(struct lp_resolver *resolver)
{
	lp_error_free(resolver->refusal);
	release_landmarks(resolver);
	lp_map_release(&resolver->merged);
	LP_EACH_VALUE(struct lp_routines, copies, &resolver->copies)
		LP_RELEASE(copies);
	lp_map_release(&resolver->copies);
	release_equations(resolver);
	release_syntaxes(resolver);
	LP_RELEASE(&resolver->known_rows);
}

struct lp_trial lp_begin_trial(struct lp_resolver *resolver)
{
	static const struct lp_point whole_line = { .kind = LP_POINT_LINE };
	struct lp_trial trial = { resolver->point, LP_TAKE(resolver->refusal), resolver->refused_count,
				  resolver->doubt };

	resolver->point = &whole_line;
	resolver->doubt = LP_NO_DOUBT;
	return trial;
}

void lp_end_trial(struct lp_resolver *resolver, const struct lp_trial *trial)
{
	lp_error_free(resolver->refusal);
	resolver->point = trial->point;
	resolver->refusal = trial->refusal;
	resolver->refused_count = trial->refused_count;
	resolver->doubt = trial->doubt;
}

const struct lp_source *lp_resolver_source(struct lp_resolver *resolver, const char *file)
{
	const struct lp_source_text *text = lp_index_text(resolver->index, file);

	return text ? text->source : NULL;
}

bool lp_take_line(struct lp_statements *rest, struct lp_statements *line)
{
	*line = (struct lp_statements){ .items = rest->items };
	for (; rest->count && rest->items->row->line == line->items->row->line; rest->items++, rest->count--)
		line->count++;
	return line->count;
}
