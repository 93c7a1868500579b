/* Puts an annotation together: the hits, the source around them, and the instructions. */
#include "../symbols/code.h"
#include "annotation.h"

static void lp_annotation_release(struct lp_annotation *annotation)
{
	LP_EACH(function, &annotation->functions) {
		LP_EACH(line, &(*function)->lines) {
			LP_EACH(field, &(*line)->fields)
				lp_commonest_release(&field->counts);
			LP_RELEASE(&(*line)->fields);
		}
		LP_RELEASE(&(*function)->lines);
		LP_RELEASE(&(*function)->addresses);
		LP_RELEASE(&(*function)->instructions);
	}
	LP_RELEASE(&annotation->functions);
	lp_capture_sources_free(annotation->sources);
	lp_map_release(&annotation->by_function);
	lp_map_release(&annotation->by_line);
	lp_map_release(&annotation->by_address);
	lp_text_release(&annotation->key);
	lp_arena_release(&annotation->arena);
}
LP_DEFINE_SCOPED_VALUE(lp_annotation)

static void find_source(struct lp_annotation *annotation, struct lp_annotated_function *function)
{
	const struct lp_frame *frame = &function->frame;

	function->source = frame->file ? lp_capture_sources_find(annotation->sources, frame->file) : NULL;
	if (!function->source)
		return;
	int64_t built = lp_dso_modified(frame->function->dso);

	function->first_line = lp_frame_first_line(frame);
	function->last_line = lp_source_function_end(function->source, function->first_line,
						     function->lines.items[function->lines.count - 1]->line);
	function->is_source_newer = built && function->source->modified > built;
}

static struct lp_error *nothing_to_annotate(const char *function)
{
	struct lp_error *err = function ? lp_error_new(LP_NOT_FOUND, "no hit is in a function called '%s'", function)
					: lp_error_new(LP_NOT_FOUND, "no hit is in a known function");

	return lp_error_hint(err, "`lineprobe report -s dso,sym` lists where the hits are");
}

struct lp_error *lp_annotate(struct lp_analysis *analysis, const struct lp_annotate_options *options,
			     struct lp_text *out)
{
	LP_SCOPED(lp_annotation) annotation = {
		.options = options,
		.sources = lp_capture_sources_new(analysis, options->source_search),
		.by_function = LP_MAP_OF(struct lp_annotated_function),
		.by_line = LP_MAP_OF(struct lp_line_hits),
		.by_address = LP_MAP_OF(struct lp_address_counts),
	};
	LP_SCOPED(lp_map) causes = { 0 };

	LP_TRY(lp_annotation_gather(&annotation, analysis));
	if (!annotation.functions.count)
		return nothing_to_annotate(options->function);
	LP_EACH(it, &annotation.functions) {
		struct lp_annotated_function *function = *it;
		/* Without lines, the instructions are all there is to show. */
		bool wants_instructions = options->with_instructions || !function->frame.file;
		LP_SCOPED(lp_error) *err = wants_instructions ? lp_annotation_disassemble(&annotation, function) : NULL;

		find_source(&annotation, function);
		if (err) {
			function->instructions.count = 0; /* a part of them would leave some hits out */
			lp_notice(options->notices,
				  lp_map_add(&causes, err->message, strlen(err->message)) ? LP_WARNING : LP_DETAIL,
				  "no instructions for %s: %s", function->frame.function->name, err->message);
		}
	}
	(options->as_json ? lp_annotation_json : lp_annotation_text)(&annotation, out);
	return NULL;
}
