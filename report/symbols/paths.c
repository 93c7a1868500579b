/* Source paths, and how much of each it takes to tell them apart. */
#include "dso.h"

#include "internal/base/file.h"

#include <stdatomic.h>

/* By its text alone: the build folder is rarely here. What climbs out of a relative path is dropped. */
static void add_normalised(struct lp_text *out, const char *path)
{
	if (path[0] == '/')
		lp_text_char(out, '/');
	size_t root = out->size;

	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		if (length == 2 && memcmp(path, "..", 2) == 0) {
			while (out->size > root && out->data[--out->size] != '/')
				continue;
		} else if (length > 1 || (length == 1 && path[0] != '.')) {
			if (out->size > root)
				lp_text_char(out, '/');
			lp_text_bytes(out, path, length);
		}
	}
}

static void show_from(struct lp_source_path *path, const char *position)
{
	while (position > path->text && position[-1] != '/')
		position--;
	if (position < atomic_load(&path->shown))
		atomic_store(&path->shown, position);
}

static void tell_apart(struct lp_source_path *a, struct lp_source_path *b)
{
	const char *in_a = strchr(a->text, '\0'), *in_b = strchr(b->text, '\0');

	while (in_a > a->text && in_b > b->text && in_a[-1] == in_b[-1]) {
		in_a--;
		in_b--;
	}
	/* A relative path that the other ends with is taken for the same file. */
	if ((in_a == a->text && a->text[0] != '/' && in_b[-1] == '/') ||
	    (in_b == b->text && b->text[0] != '/' && in_a[-1] == '/'))
		return;
	show_from(a, in_a > a->text ? in_a - 1 : in_a);
	show_from(b, in_b > b->text ? in_b - 1 : in_b);
}

const struct lp_source_path *lp_symbolizer_path(struct lp_symbolizer *symbolizer, const char *path)
{
	LP_SCOPED(lp_text) normal = { 0 };
	bool is_new;

	add_normalised(&normal, path);
	pthread_mutex_lock(&symbolizer->lock);
	struct lp_source_path *found = lp_map_insert(&symbolizer->paths, lp_text_string(&normal), normal.size, &is_new);

	if (is_new) {
		found->text = lp_map_key(&symbolizer->paths, found, NULL);
		const char *base = lp_basename(found->text);
		struct lp_source_path **newest = lp_map_insert(&symbolizer->basenames, base, strlen(base), NULL);

		atomic_store(&found->shown, base);
		found->namesake = *newest;
		*newest = found;
		for (struct lp_source_path *other = found->namesake; other; other = other->namesake)
			tell_apart(found, other);
	}
	pthread_mutex_unlock(&symbolizer->lock);
	return found;
}

void lp_symbolizer_add_catalog(struct lp_symbolizer *symbolizer, const struct lp_catalog *catalog)
{
	LP_EACH(event, &catalog->events) {
		for (const struct lp_catalog_site *site = (*event)->sites;
		     site < (*event)->sites + (*event)->site_count; site++)
			if (site->frames.count && site->frames.items[0].file)
				lp_symbolizer_path(symbolizer, site->frames.items[0].file);
	}
}

const char *lp_frame_short_file(const struct lp_frame *frame)
{
	return frame->path ? atomic_load(&frame->path->shown) : frame->file ? lp_basename(frame->file) : NULL;
}

void lp_frame_srcline(struct lp_text *out, const struct lp_frame *frame)
{
	const struct lp_location *location = frame->location;

	if (frame->file) {
		lp_text_add(out, lp_frame_short_file(frame));
		lp_text_char(out, ':');
		lp_text_unsigned(out, frame->line);
	} else if (location->symbol) {
		lp_text_add(out, location->symbol->name);
		lp_text_char(out, '+');
		lp_text_unsigned(out, location->symbol_offset);
	} else {
		lp_text_add(out, location->dso ? location->dso->name : "[unknown]");
		lp_text_char(out, '[');
		lp_text_hex(out, location->address);
		lp_text_char(out, ']');
	}
}
