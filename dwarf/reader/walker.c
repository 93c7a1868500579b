/* Skimming a unit's DIEs: most have a fixed size, so a step is one look-up and one addition. */
#include "walker.h"

#include <dwarf.h>

enum { MAX_CODE = 1 << 16, MAX_ATTRIBUTES = 256, PREFETCH_DISTANCE = 2048 };

static inline uint64_t read_small_uleb(struct lp_cursor *cursor)
{
	return cursor->rest.size && cursor->rest.data[0] < 0x80 ? lp_read_u8(cursor) : lp_read_uleb(cursor);
}

static void add_attribute(struct lp_shape *shape, struct lp_shape_attribute attribute)
{
	shape->attribute_count++;
	shape->has_code |= attribute.name == DW_AT_low_pc || attribute.name == DW_AT_ranges;
	shape->has_value |= attribute.name == DW_AT_location || attribute.name == DW_AT_const_value;
	shape->has_origin |= attribute.name == DW_AT_abstract_origin || attribute.name == DW_AT_specification;
	shape->is_declaration |= attribute.name == DW_AT_declaration;
	shape->is_abstract |= attribute.name == DW_AT_inline;
	if (attribute.name == DW_AT_sibling && attribute.form == DW_FORM_ref4)
		shape->sibling_offset = shape->size;
	shape->size = LP_MIN(shape->size + attribute.size, LP_VARIABLE_SIZE);
}

static struct lp_shape read_shape(struct lp_walker *walker, struct lp_cursor *cursor)
{
	struct lp_shape shape = { .first_attribute = walker->attributes.count, .sibling_offset = LP_VARIABLE_SIZE };

	shape.tag = read_small_uleb(cursor);
	shape.has_children = lp_read_u8(cursor);
	while (shape.attribute_count < MAX_ATTRIBUTES) {
		uint16_t name = read_small_uleb(cursor), form = read_small_uleb(cursor);

		if (!name && !form)
			break;

		struct lp_shape_attribute attribute = { name, form, lp_form_size(form, walker->unit),
							form == DW_FORM_implicit_const ? lp_read_sleb(cursor) : 0 };

		LP_PUSH(&walker->attributes, attribute);
		add_attribute(&shape, attribute);
	}
	return shape;
}

/* A root's shape is often one of its unit's last, so this runs over most of .debug_abbrev. */
static void skip_shape(struct lp_cursor *cursor)
{
	read_small_uleb(cursor);
	lp_read_u8(cursor);
	for (uint64_t name = 1, form = 1; name || form;) {
		const uint8_t *at = cursor->rest.data, *end = at + cursor->rest.size;

		while (end - at > 2 && at[0] && (at[0] | at[1]) < 0x80 && at[1] != DW_FORM_implicit_const)
			at += 2;
		lp_read_bytes(cursor, at - cursor->rest.data);
		name = read_small_uleb(cursor);
		form = read_small_uleb(cursor);
		if (form == DW_FORM_implicit_const)
			lp_read_sleb(cursor);
	}
}

static void read_shapes(struct lp_walker *walker, uint64_t only_code)
{
	struct lp_cursor cursor = lp_cursor_at(walker->unit->file->abbrev, walker->unit->abbrev_offset, false);

	for (uint64_t code; (code = read_small_uleb(&cursor)) && code < MAX_CODE;) {
		if (only_code && code != only_code) {
			skip_shape(&cursor);
			continue;
		}
		while (walker->shapes.count <= code)
			LP_PUSH(&walker->shapes, { 0 });
		walker->shapes.items[code] = read_shape(walker, &cursor);
		if (only_code)
			return;
	}
}

static void skip_value(const struct lp_walker *walker, struct lp_cursor *cursor,
		       const struct lp_shape_attribute *attribute)
{
	if (attribute->size == LP_VARIABLE_SIZE)
		lp_read_form(cursor, attribute->form, walker->unit);
	else
		lp_read_bytes(cursor, attribute->size);
}

bool lp_walker_next(struct lp_walker *walker)
{
	struct lp_cursor *cursor = &walker->cursor;
	uint64_t code;

	for (;;) {
		walker->entry = cursor->rest.data;
		code = read_small_uleb(cursor);
		if (code)
			break;
		if (cursor->overrun || walker->next_depth <= 1)
			return false;
		walker->next_depth--;
	}
	if (code >= walker->shapes.count || !walker->shapes.items[code].tag)
		return false;

	const struct lp_shape *shape = walker->shape = &walker->shapes.items[code];

	__builtin_prefetch(cursor->rest.data + PREFETCH_DISTANCE);
	walker->values = cursor->rest;
	walker->depth = walker->next_depth;
	walker->next_depth += shape->has_children;
	if (shape->size != LP_VARIABLE_SIZE)
		lp_read_bytes(cursor, shape->size);
	else
		for (size_t i = 0; i < shape->attribute_count; i++)
			skip_value(walker, cursor, &walker->attributes.items[shape->first_attribute + i]);
	return !cursor->overrun;
}

bool lp_walker_seek(struct lp_walker *walker, const uint8_t *entry)
{
	walker->cursor = lp_cursor_at(walker->unit->bytes, (uintptr_t)entry - (uintptr_t)walker->unit->bytes.data,
				      walker->cursor.swap);
	walker->next_depth = 0;
	return lp_walker_next(walker);
}

void lp_walker_skip_children(struct lp_walker *walker)
{
	struct lp_bytes unit = walker->unit->bytes, rest = walker->cursor.rest;
	const uint8_t *sibling;

	if (!walker->shape->has_children)
		return;
	if (walker->shape->sibling_offset != LP_VARIABLE_SIZE) {
		struct lp_cursor value =
			lp_cursor_at(walker->values, walker->shape->sibling_offset, walker->cursor.swap);
		size_t offset = lp_read_u32(&value);

		sibling = unit.data + LP_MIN(offset, unit.size);
	} else {
		sibling = lp_walker_value(walker, DW_AT_sibling).target;
	}
	if (!sibling || sibling < rest.data || (size_t)(sibling - rest.data) > rest.size)
		return;
	lp_read_bytes(&walker->cursor, sibling - rest.data);
	walker->next_depth = walker->depth;
}

struct lp_raw_value lp_walker_value(const struct lp_walker *walker, unsigned int attribute)
{
	struct lp_cursor cursor = { .rest = walker->values, .swap = walker->cursor.swap };

	for (size_t i = 0; i < walker->shape->attribute_count; i++) {
		const struct lp_shape_attribute *next = &walker->attributes.items[walker->shape->first_attribute + i];

		if (next->name == attribute) {
			struct lp_raw_value value = lp_read_form(&cursor, next->form, walker->unit);

			return (struct lp_raw_value){ value.number + next->constant, value.string, value.target,
						      next->form };
		}
		skip_value(walker, &cursor, next);
	}
	return (struct lp_raw_value){ 0 };
}

const uint8_t *lp_walker_origin(const struct lp_walker *walker)
{
	if (!walker->shape->has_origin)
		return NULL;
	return lp_walker_value(walker, DW_AT_abstract_origin).target
		       ?: lp_walker_value(walker, DW_AT_specification).target;
}

static void read_root(const struct lp_walker *walker, struct lp_unit *unit)
{
	struct lp_unit_root *root = &unit->root;
	struct lp_raw_value base = lp_walker_value(walker, DW_AT_str_offsets_base);
	struct lp_raw_value lines = lp_walker_value(walker, DW_AT_stmt_list);

	/* A .dwo has one table of string offsets, which in DWARF 5 has a header. */
	root->str_offsets_base = !base.form && unit->version >= 5 ? 2U * unit->offset_size : base.number;
	root->has_lines = lines.form;
	root->line_offset = lines.number;
	root->habits = lp_habits_of(lp_walker_value(walker, DW_AT_producer).string ?: "",
				    (int)lp_walker_value(walker, DW_AT_language).number, unit->version);
	root->is_of_type = walker->shape->tag == DW_TAG_type_unit;
	root->name = lp_walker_value(walker, DW_AT_name).string;
	root->directory = lp_walker_value(walker, DW_AT_comp_dir).string;
}

enum reach { ROOT_ALONE, WHOLE_UNIT };

static struct lp_walker start(struct lp_unit *unit, enum reach reach)
{
	struct lp_walker walker = { .unit = unit, .cursor = { .rest = unit->bytes, .swap = unit->file->swap } };

	lp_read_bytes(&walker.cursor, (const uint8_t *)unit->die.addr - unit->bytes.data);
	read_shapes(&walker, reach == ROOT_ALONE ? lp_read_uleb(&(struct lp_cursor){ .rest = walker.cursor.rest }) : 0);
	if (!lp_walker_next(&walker))
		walker.cursor.rest.size = 0;
	else if (!unit->root.is_read)
		read_root(&walker, unit);
	unit->root.is_read = true;
	return walker;
}

struct lp_walker lp_walker_start(struct lp_unit *unit)
{
	return start(unit, WHOLE_UNIT);
}

void lp_walker_release(struct lp_walker *walker)
{
	LP_RELEASE(&walker->shapes);
	LP_RELEASE(&walker->attributes);
}

const struct lp_unit_root *lp_unit_root(struct lp_unit *unit)
{
	if (!unit->root.is_read) {
		struct lp_walker walker = start(unit, ROOT_ALONE);

		lp_walker_release(&walker);
	}
	return &unit->root;
}

const struct lp_habits *lp_unit_habits(struct lp_unit *unit)
{
	return &lp_unit_root(unit)->habits;
}
