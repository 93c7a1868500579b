/* Parses a tracepoint's print format. */
#include "print_format.h"

#include <ctype.h>

enum { MAX_DEPTH = 200, MAX_WIDTH_DIGITS = 2 };

struct print_parser {
	const char *at;
	const struct lp_payload_layout *layout;
	struct lp_arena *arena;
	unsigned int nesting, field_count;
	bool has_failed;
	bool has_unknown_name; /* an enumerator that the kernel did not replace by its number */
};

static const struct lp_print_node *parse_expression(struct print_parser *parser);
static const struct lp_print_node *parse_operand(struct print_parser *parser);

static bool take(struct print_parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " \t");
	if (parser->has_failed || strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static void expect(struct print_parser *parser, const char *token)
{
	parser->has_failed |= !take(parser, token);
}

static const char *take_name(struct print_parser *parser)
{
	take(parser, "");
	const char *start = parser->at;

	while (isalnum((unsigned char)*parser->at) || *parser->at == '_')
		parser->at++;
	parser->has_failed |= parser->at == start;
	return lp_arena_strndup(parser->arena, start, parser->at - start);
}

/* From its opening quote; adjacent strings join. */
static const char *take_string(struct print_parser *parser)
{
	LP_SCOPED(lp_text) text = { 0 };

	expect(parser, "\"");
	do {
		for (; *parser->at && *parser->at != '"'; parser->at++) {
			bool is_escape = *parser->at == '\\' && parser->at[1];

			parser->at += is_escape;
			lp_text_bytes(&text, is_escape && strchr("nt", *parser->at) ? " " : parser->at, 1);
		}
		expect(parser, "\"");
	} while (take(parser, "\""));
	return lp_arena_strdup(parser->arena, lp_text_string(&text));
}

static struct lp_print_node *make(struct print_parser *parser, struct lp_print_node node)
{
	for (size_t i = 0; i < LP_COUNT(node.operands); i++)
		if (node.operands[i] && node.operands[i]->operation != LP_NODE_ROW)
			node.depth = LP_MAX(node.depth, node.operands[i]->depth + 1);
	parser->has_failed |= node.depth > MAX_DEPTH;
	return lp_arena_copy(parser->arena, &node, sizeof(node));
}

static const struct lp_print_node *parse_field(struct print_parser *parser)
{
	const struct lp_payload_field *field = lp_payload_find_field(parser->layout, take_name(parser));

	parser->has_failed |= !field;
	parser->field_count++;
	return make(parser, (struct lp_print_node){ LP_NODE_FIELD, .field = field });
}

/* , { NUMBER, "TEXT" } ... ) */
static const struct lp_print_node *parse_table(struct print_parser *parser)
{
	const struct lp_print_node *first = NULL, **last = &first;
	bool had_unknown_name = parser->has_unknown_name;
	unsigned int field_count = parser->field_count;

	while (take(parser, ",")) {
		expect(parser, "{");
		parser->has_unknown_name = false;
		const struct lp_print_node *number = parse_expression(parser);

		expect(parser, ",");
		const struct lp_print_node *text = parse_expression(parser);

		expect(parser, "}");
		parser->has_failed |= parser->field_count != field_count;
		if (parser->has_failed || parser->has_unknown_name || text->operation != LP_NODE_STRING)
			continue;
		struct lp_print_node *row =
			make(parser, (struct lp_print_node){ LP_NODE_ROW,
							     lp_print_node_number(&(struct lp_printing){ 0 }, number),
							     .text = text->text });

		*last = row;
		last = &row->operands[0];
	}
	parser->has_unknown_name = had_unknown_name;
	return first;
}

static const struct lp_print_node *parse_call(struct print_parser *parser, const char *function)
{
	struct lp_print_node node = { .operation = LP_NODE_SYMBOLIC };

	if (strcmp(function, "__get_str") == 0 || strcmp(function, "__get_rel_str") == 0)
		return parse_field(parser);
	node.operands[0] = parse_expression(parser);
	if (strcmp(function, "__print_flags") == 0) {
		expect(parser, ",");
		node.operation = LP_NODE_FLAGS;
		node.text = take_string(parser);
	} else {
		parser->has_failed |= strcmp(function, "__print_symbolic") != 0;
	}
	node.operands[1] = parse_table(parser);
	return make(parser, node);
}

/* After a "(": a type, if words and stars close it and an operand follows. */
static const struct lp_print_node *parse_cast(struct print_parser *parser)
{
	static const struct {
		const char *name;
		unsigned int bits;
		bool is_signed;
	} narrow_types[] = {
		{ "int", 32, true },	   { "s32", 32, true },
		{ "short", 16, true },	   { "s16", 16, true },
		{ "s8", 8, true },	   { "unsigned int", 32, false },
		{ "unsigned", 32, false }, { "u32", 32, false },
		{ "u16", 16, false },	   { "unsigned short", 16, false },
		{ "u8", 8, false },	   { "unsigned char", 8, false },
	};
	size_t length = strspn(parser->at, "abcdefghijklmnopqrstuvwxyz0123456789_ *");
	struct lp_print_node node = { LP_NODE_CAST, .number = 64 };

	if ((!islower((unsigned char)*parser->at) && *parser->at != '_') || parser->at[length] != ')')
		return NULL;
	for (size_t i = 0; i < LP_COUNT(narrow_types); i++) {
		if (strlen(narrow_types[i].name) == length && strncmp(narrow_types[i].name, parser->at, length) == 0) {
			node.number = narrow_types[i].bits;
			node.text = narrow_types[i].is_signed ? "signed" : NULL;
		}
	}
	parser->at += length + 1;
	node.operands[0] = parse_operand(parser);
	return make(parser, node);
}

static const struct lp_print_node *parse_primary(struct print_parser *parser)
{
	const struct lp_print_node *node;

	if (take(parser, "REC->"))
		return parse_field(parser);
	if (take(parser, "(") && take(parser, "")) {
		if ((node = parse_cast(parser)))
			return node;
		node = parse_expression(parser);
		expect(parser, ")");
		return node;
	}
	if (*parser->at == '"')
		return make(parser, (struct lp_print_node){ LP_NODE_STRING, .text = take_string(parser) });
	if (parser->at[0] == '\'' && parser->at[1] && parser->at[2] == '\'') {
		parser->at += 3;
		return make(parser, (struct lp_print_node){ LP_NODE_NUMBER, .number = (unsigned char)parser->at[-2] });
	}
	const char *word = take_name(parser);

	if (take(parser, "(")) {
		node = parse_call(parser, word);
		expect(parser, ")");
		return node;
	}
	parser->has_unknown_name |= !isdigit((unsigned char)word[0]);
	return make(parser, (struct lp_print_node){ LP_NODE_NUMBER, .number = strtoull(word, NULL, 0) });
}

static const struct lp_print_node *parse_operand(struct print_parser *parser)
{
	static const char *const prefixes[] = { "!", "~", "-" };
	const struct lp_print_node *node = NULL;

	parser->has_failed |= ++parser->nesting > MAX_DEPTH;
	for (size_t i = 0; i < LP_COUNT(prefixes) && !node; i++)
		if (take(parser, prefixes[i]))
			node = make(parser, (struct lp_print_node){ LP_NODE_UNARY, .text = prefixes[i],
								    .operands = { parse_operand(parser) } });
	node = node ?: parse_primary(parser);
	if (take(parser, "[")) {
		node = make(parser,
			    (struct lp_print_node){ LP_NODE_INDEX, .operands = { node, parse_expression(parser) } });
		expect(parser, "]");
	}
	parser->nesting--;
	return node;
}

static const struct lp_print_node *parse_binary(struct print_parser *parser, int weakest)
{
	/* The longer spelling of two comes first. */
	static const struct binary {
		const char *spelling;
		int strength;
	} binaries[] = {
		{ "||", 1 }, { "&&", 2 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "==", 6 },
		{ "!=", 6 }, { "<<", 8 }, { ">>", 8 }, { "<=", 7 }, { ">=", 7 }, { "<", 7 },
		{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
	};
	const struct lp_print_node *left = parse_operand(parser);

	for (;;) {
		struct print_parser ahead = *parser;
		const struct binary *found = binaries;

		while (found < binaries + LP_COUNT(binaries) && !take(&ahead, found->spelling))
			found++;
		if (found == binaries + LP_COUNT(binaries) || found->strength < weakest)
			return left;
		parser->at = ahead.at;
		left = make(parser,
			    (struct lp_print_node){ LP_NODE_BINARY, .text = found->spelling,
						    .operands = { left, parse_binary(parser, found->strength + 1) } });
	}
}

static const struct lp_print_node *parse_expression(struct print_parser *parser)
{
	struct lp_print_node node = { LP_NODE_CHOICE, .operands = { parse_binary(parser, 0) } };

	if (!take(parser, "?"))
		return node.operands[0];
	parser->nesting++;
	node.operands[1] = parse_expression(parser);
	expect(parser, ":");
	node.operands[2] = parse_expression(parser);
	parser->nesting--;
	return make(parser, node);
}

static const char *skip_digits(struct print_parser *parser, const char *at)
{
	size_t count = strspn(at, "0123456789");

	parser->has_failed |= count > MAX_WIDTH_DIGITS;
	return at + count;
}

/* From after the %. Returns where the conversion ends. */
static const char *parse_conversion(struct print_parser *parser, const char *start, struct lp_print_piece *piece)
{
	const char *at = skip_digits(parser, start + strspn(start, "#0- +"));

	at = *at == '.' ? skip_digits(parser, at + 1) : at;
	size_t length = strspn(at, "hlLzjt");

	piece->bits = *at == 'h' ? (length > 1 ? 8 : 16) : length ? 64 : 32;
	piece->letter = at[length];
	if (piece->letter == 'p' && isalnum((unsigned char)at[length + 1]))
		piece->extension = at[length + 1];
	if (!piece->letter || !strchr("diuoxXcsp", piece->letter) || !strchr("sSfFxK", piece->extension)) {
		parser->has_failed = true;
		return at;
	}
	piece->conversion =
		lp_arena_format(parser->arena, "%%%.*s%s", (int)(at - start), start,
				strchr("csp", piece->letter) ? "s" : (char[]){ 'l', 'l', piece->letter, 0 });
	expect(parser, ",");
	piece->argument = parse_expression(parser);
	return at + length + 1 + (piece->extension != 0);
}

const struct lp_print_piece *lp_parse_print_format(const char *text, const struct lp_payload_layout *layout,
						   struct lp_arena *arena)
{
	struct print_parser parser = { .at = text, .layout = layout, .arena = arena };
	const struct lp_print_piece *first = NULL, **last = &first;

	for (const char *at = take_string(&parser); *at && !parser.has_failed;) {
		struct lp_print_piece *piece = LP_ARENA_NEW(arena, struct lp_print_piece);
		size_t length = strcspn(at, "%");
		bool is_percent = at[length] && at[length + 1] == '%';

		piece->text = lp_arena_strndup(arena, at, length + is_percent);
		at += length + (is_percent ? 2 : 0);
		if (*at && !is_percent)
			at = parse_conversion(&parser, at + 1, piece);
		*last = piece;
		last = &piece->next;
	}
	return parser.has_failed || parser.has_unknown_name || parser.at[strspn(parser.at, " \n")] ? NULL : first;
}
