/* Turns the editor's breakpoints into probes, and keeps the two in step. */
#include "adapter.h"
#include "sources.h"

#include "internal/base/file.h"

enum {
	MAX_POINTS = 1000,
	ROUNDS_TO_FLUSH = 3, /* a hit waits for later ones, to come in time order */
};

struct wishes {
	LP_ITEMS(struct dap_wish);
};

void dap_point_free(struct dap_point *point)
{
	free(point->remark);
	lp_arena_release(&point->arena);
	free(point);
}

static void set_remark(struct dap_point *point, struct lp_text *text)
{
	free(point->remark);
	point->remark = text->size ? lp_text_take(text) : NULL;
}

static bool is_miss(const struct lp_error *err)
{
	return err && (err->cause == LP_NOT_FOUND || err->cause == LP_NO_DEBUG);
}

/* A probe is in a file, so one in a library that is yet to be loaded sees its very first hit. */
static struct lp_error *add_spec(struct dap_adapter *adapter, struct dap_point *point, const char *place,
				 const char *arguments)
{
	const char *condition = point->wish.condition + strspn(point->wish.condition, " \t");
	LP_SCOPED_FREE char *spec =
		lp_format("point%d=%s%s%s%s", point->id, place, arguments, *condition ? " if " : "", condition);
	LP_SCOPED(lp_error) *miss =
		lp_session_add_spec(adapter->session, &(struct lp_spec_request){ .text = spec }, &point->plan);

	for (size_t i = 0; is_miss(miss) && i < adapter->libraries.count; i++) {
		struct lp_spec_request request = { spec, true, adapter->libraries.items[i].target };
		LP_SCOPED(lp_error) *err = lp_session_add_spec(adapter->session, &request, &point->plan);

		/* An error that points further into the spec is from a file that has the place. */
		if (!is_miss(err) || err->column > miss->column) {
			point->compiled_path = NULL; /* so that it stays as it is when the library comes */
			return LP_TAKE(err);
		}
	}
	return LP_TAKE(miss);
}

static struct lp_error *add_probe(struct dap_adapter *adapter, struct dap_point *point, const char *place)
{
	if (*point->message || strchr(point->wish.function, ' '))
		return add_spec(adapter, point, place, point->message);

	/* A plain breakpoint logs what there is, which may be nothing but the hit. */
	const char *const choices[] = { strstr(place, "%return") ? " $params $retval" : " $vars", " $params", "" };
	struct lp_error *err = NULL;

	for (size_t i = 0; i < LP_COUNT(choices) && !point->plan; i++) {
		lp_error_free(err);
		err = add_spec(adapter, point, place, choices[i]);
	}
	return err;
}

static void remark_on_gaps(const struct dap_point *point, struct lp_text *remark)
{
	if (!*point->message)
		return;
	LP_EACH(gap, &point->plan->gaps)
		lp_text_printf(remark, "%sa value is missing in %zu of the line's %zu copies: %s",
			       remark->size ? "\n" : "", gap->site_count, point->plan->sites.count, gap->reason);
}

static struct lp_error *place_at_line(struct dap_adapter *adapter, struct dap_point *point, struct lp_text *remark)
{
	LP_SCOPED(lp_text) place = { 0 };
	struct dap_source source;

	LP_TRY(dap_find_source(adapter, point->wish.path, &source));
	point->is_pending = false;
	point->compiled_path = source.compiled_path;
	dap_remark_on_source(&source, point->wish.path, remark);
	lp_text_char(&place, '@');
	dap_escape_path(&place, source.compiled_path);
	lp_text_printf(&place, point->wish.column ? ":%d:%d" : ":%d", point->wish.line, point->wish.column);
	return add_probe(adapter, point, lp_text_string(&place));
}

static struct lp_error *place_at_function(struct dap_adapter *adapter, struct dap_point *point)
{
	struct lp_error *err = add_probe(adapter, point, point->wish.function);

	point->is_pending = is_miss(err);
	return err;
}

static struct lp_error *try_to_place(struct dap_adapter *adapter, struct dap_point *point, struct lp_text *remark)
{
	LP_SCOPED(lp_text) message = { 0 };

	point->is_pending = false;
	LP_TRY(dap_hit_condition_parse(point->wish.hit_condition, &point->hit_condition));
	if (*point->wish.log_message)
		LP_TRY(dap_message_quote(point->wish.log_message, &message));
	point->message = lp_arena_strdup(&point->arena, lp_text_string(&message));
	point->is_pending = true;
	if (!adapter->session)
		return lp_error_new(LP_NOT_FOUND,
				    adapter->had_target ? "the session has ended" : "there is no target yet");
	LP_TRY(*point->wish.path ? place_at_line(adapter, point, remark) : place_at_function(adapter, point));
	remark_on_gaps(point, remark);
	return NULL;
}

/* That the source differs may well be the cause of a failure, so that is said too. */
static void place(struct dap_adapter *adapter, struct dap_point *point)
{
	LP_SCOPED(lp_text) remark = { 0 };
	LP_SCOPED(lp_error) *err = try_to_place(adapter, point, &remark);

	if (err) {
		lp_text_add(&remark, remark.size ? "\n" : "");
		dap_error_text(&remark, err);
	}
	set_remark(point, &remark);
}

static void add_breakpoint(const struct dap_adapter *adapter, const struct dap_point *point, const char *key,
			   struct lp_text *out)
{
	const struct lp_source_frame *frame = point->plan ? point->plan->sites.items[0].frames.items : NULL;
	LP_SCOPED_FREE char *path = *point->wish.path	   ? lp_strdup(point->wish.path)
				    : frame && frame->file ? dap_editors_path(adapter, frame->file)
							   : NULL;
	int line = frame && frame->line ? (int)frame->line : point->wish.line;

	lp_json_open_object(out, key);
	lp_json_signed(out, "id", point->id);
	lp_json_bool(out, "verified", point->plan);
	if (!point->plan)
		lp_json_string(out, "reason", point->is_pending ? "pending" : "failed");
	if (point->remark)
		lp_json_string(out, "message", point->remark);
	if (path)
		dap_add_source(out, path);
	if (path && line)
		lp_json_signed(out, "line", line - 1 + adapter->first_line);
	lp_json_close_object(out);
}

static void tell_of_change(struct dap_adapter *adapter, const struct dap_point *point)
{
	LP_SCOPED(lp_text) body = { 0 };

	lp_json_open_object(&body, NULL);
	lp_json_string(&body, "reason", "changed");
	add_breakpoint(adapter, point, "breakpoint", &body);
	dap_send_event(&adapter->wire, "breakpoint", &body);
}

static void take_out(struct dap_adapter *adapter, const struct dap_point *point)
{
	LP_SCOPED(lp_error) *err = point->plan ? lp_session_remove(adapter->session, point->plan) : NULL;

	if (err)
		lp_notice(&adapter->notices, LP_WARNING, "%s", err->message);
}

/* A file that was taken for the editor's by its name alone gives way to one that fits better. */
static bool has_better_source(struct dap_adapter *adapter, const struct dap_point *point)
{
	struct dap_source source;
	LP_SCOPED(lp_error) *err = dap_find_source(adapter, point->wish.path, &source);

	return err || source.compiled_path != point->compiled_path;
}

void dap_place_pending_points(struct dap_adapter *adapter, bool is_late)
{
	LP_EACH(it, &adapter->points) {
		struct dap_point *point = *it;
		LP_SCOPED_FREE char *before = lp_strdup(point->remark ?: "");

		if (!point->is_pending && !(point->compiled_path && has_better_source(adapter, point)))
			continue;
		take_out(adapter, point);
		point->plan = NULL;
		place(adapter, point);
		if (point->plan && is_late)
			lp_notice(
				&adapter->notices, LP_WARNING,
				"the point at %s was placed after its file was loaded, so its first hits may be missing\n"
				"to see them, add %s to \"libraries\" in the configuration",
				point->label, point->plan->target->name);
		if (point->plan || strcmp(before, point->remark) != 0)
			tell_of_change(adapter, point);
	}
}

void dap_notice_removed_probes(struct dap_adapter *adapter)
{
	LP_EACH(it, &adapter->points) {
		struct dap_point *point = *it;
		LP_SCOPED(lp_text) remark = { 0 };

		if (!point->plan || !lp_session_has_removed(adapter->session, point->plan))
			continue;
		lp_text_printf(&remark, "%s was overwritten; set the point again", point->plan->target->name);
		set_remark(point, &remark);
		point->plan = NULL;
		point->compiled_path = NULL;
		tell_of_change(adapter, point);
	}
}

static struct dap_point *add_point(struct dap_adapter *adapter, const struct dap_wish *wish)
{
	struct dap_point *point = LP_NEW(struct dap_point);
	const char **texts[] = { &point->wish.path, &point->wish.function, &point->wish.condition,
				 &point->wish.hit_condition, &point->wish.log_message };

	point->id = ++adapter->last_point_id;
	point->wish = *wish;
	for (size_t i = 0; i < LP_COUNT(texts); i++)
		*texts[i] = lp_arena_strdup(&point->arena, *texts[i]);
	point->label = *wish->path ? lp_arena_format(&point->arena, "%s:%d", lp_basename(wish->path), wish->line)
				   : point->wish.function;
	LP_PUSH(&adapter->points, point);
	return point;
}

static bool is_same_wish(const struct dap_wish *a, const struct dap_wish *b)
{
	return a->line == b->line && a->column == b->column && strcmp(a->path, b->path) == 0 &&
	       strcmp(a->function, b->function) == 0 && strcmp(a->condition, b->condition) == 0 &&
	       strcmp(a->hit_condition, b->hit_condition) == 0 && strcmp(a->log_message, b->log_message) == 0;
}

static struct dap_point *find_point(const struct dap_adapter *adapter, const struct dap_wish *wish)
{
	LP_EACH(point, &adapter->points)
		if (is_same_wish(&(*point)->wish, wish))
			return *point;
	return NULL;
}

static bool is_unwanted(const struct dap_point *point, const char *path, const struct wishes *wishes)
{
	return strcmp(point->wish.path, path) == 0 && !LP_ANY(wish, wishes, is_same_wish(&point->wish, wish));
}

/* Their last hits are shown first, so that none is lost and none comes after the response. */
static void remove_unwanted(struct dap_adapter *adapter, const char *path, const struct wishes *wishes)
{
	bool had_probe = false;
	size_t kept = 0;

	LP_EACH(point, &adapter->points) {
		if (is_unwanted(*point, path, wishes)) {
			had_probe |= (*point)->plan != NULL;
			take_out(adapter, *point);
		}
	}
	for (int round = 0; had_probe && round < ROUNDS_TO_FLUSH; round++)
		lp_session_poll(adapter->session, 0);
	LP_EACH(point, &adapter->points) {
		if (!is_unwanted(*point, path, wishes)) {
			adapter->points.items[kept++] = *point;
			continue;
		}
		dap_tell_of_left_out(adapter, *point);
		dap_point_free(*point);
	}
	adapter->points.count = kept;
}

/* A point that stays as it was keeps its probe and its count of hits. */
static struct lp_error *replace_points(struct dap_adapter *adapter, const char *path, const struct wishes *wishes,
				       struct lp_text *body)
{
	size_t count = wishes->count;

	LP_EACH(point, &adapter->points)
		count += strcmp((*point)->wish.path, path) != 0;
	if (count > MAX_POINTS)
		return lp_error_new(LP_LIMIT, "%zu points are more than the limit of %d", count, MAX_POINTS);
	remove_unwanted(adapter, path, wishes);
	lp_json_open_array(body, "breakpoints");
	LP_EACH(wish, wishes) {
		struct dap_point *point = find_point(adapter, wish) ?: add_point(adapter, wish);

		if (!point->plan)
			place(adapter, point);
		add_breakpoint(adapter, point, NULL, body);
	}
	lp_json_close_array(body);
	return NULL;
}

static struct lp_error *read_position(const struct dap_adapter *adapter, const json_t *item, struct dap_wish *wish)
{
	int line = -1, column = -1;

	LP_TRY(dap_get_number(item, "line", &line) ?: dap_get_number(item, "column", &column));
	if (line < adapter->first_line)
		return lp_error_new(LP_USAGE, "each breakpoint needs a \"line\", from %d up", adapter->first_line);
	wish->line = line - adapter->first_line + 1;
	wish->column = column > adapter->first_column ? column - adapter->first_column + 1 : 0;
	return NULL;
}

static struct lp_error *set_points(struct dap_adapter *adapter, const char *path, const json_t *arguments,
				   struct lp_text *body)
{
	LP_SCOPED_FREE struct wishes wishes = { 0 };
	const json_t *items = NULL;

	LP_TRY(dap_get_array(arguments, "breakpoints", &items));
	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);
		struct dap_wish *wish = LP_PUSH(&wishes, { path, "", 0, 0, "", "", "" });

		LP_TRY(*path ? read_position(adapter, item, wish) : dap_get_string(item, "name", &wish->function));
		LP_TRY(dap_get_string(item, "condition", &wish->condition));
		LP_TRY(dap_get_string(item, "hitCondition", &wish->hit_condition));
		LP_TRY(dap_get_string(item, "logMessage", &wish->log_message));
	}
	return replace_points(adapter, path, &wishes, body);
}

struct lp_error *dap_set_breakpoints(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	const char *path;

	return dap_get_source_path(arguments, &path) ?: set_points(adapter, path, arguments, body);
}

struct lp_error *dap_set_function_breakpoints(struct dap_adapter *adapter, const json_t *arguments,
					      struct lp_text *body)
{
	return set_points(adapter, "", arguments, body);
}
