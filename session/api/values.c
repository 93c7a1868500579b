/* The public view of a traced value. */
#include "lineprobe/lineprobe.h"

#include "internal/base/system.h"
#include "internal/dwarf/value.h"

static enum lp_value_kind kind_of(const struct lp_value *value)
{
	return value ? value->kind : LP_VALUE_UNAVAILABLE;
}

static bool is_signed(const struct lp_value *value)
{
	enum lp_value_kind kind = kind_of(value);

	return kind == LP_VALUE_SIGNED || kind == LP_VALUE_CHAR || (kind == LP_VALUE_ENUM && value->is_signed);
}

static bool is_unsigned(const struct lp_value *value)
{
	enum lp_value_kind kind = kind_of(value);

	return kind == LP_VALUE_UNSIGNED || kind == LP_VALUE_BOOL || (kind == LP_VALUE_ENUM && !value->is_signed);
}

const struct lp_value *lp_value_get_member(const struct lp_value *value, const char *name)
{
	return value ? lp_value_member(value, name) : NULL;
}

bool lp_value_get_signed(const struct lp_value *value, int64_t *number)
{
	bool fits = is_signed(value) || (is_unsigned(value) && value->unsigned_number <= INT64_MAX);

	if (fits)
		*number = value->signed_number;
	return fits;
}

bool lp_value_get_unsigned(const struct lp_value *value, uint64_t *number)
{
	bool fits = is_unsigned(value) || kind_of(value) == LP_VALUE_POINTER ||
		    (is_signed(value) && value->signed_number >= 0);

	if (fits)
		*number = value->unsigned_number;
	return fits;
}

bool lp_value_get_double(const struct lp_value *value, double *number)
{
	if (kind_of(value) != LP_VALUE_FLOAT)
		return false;
	*number = value->real;
	return true;
}

const char *lp_value_get_string(const struct lp_value *value, size_t *length)
{
	if (kind_of(value) != LP_VALUE_STRING)
		return NULL;
	*length = value->length;
	return value->length ? value->text : "";
}

char *lp_value_to_json(const struct lp_value *value)
{
	LP_WITH_C_LOCALE;
	struct lp_text json = { 0 };

	lp_value_json(&json, NULL, value ?: &(struct lp_value){ .kind = LP_VALUE_UNAVAILABLE });
	return lp_text_take(&json);
}
