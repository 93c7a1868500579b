/* Frames messages with their Content-Length, and checks the types of their members. */
#include "wire.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

enum { MAX_HEADER_SIZE = 1024, READ_SIZE = 64 << 10 };

static const char length_field[] = "Content-Length:", header_end[] = "\r\n\r\n";

void dap_wire_release(struct dap_wire *wire)
{
	lp_text_release(&wire->input);
	lp_text_release(&wire->output);
}

void dap_wire_read(struct dap_wire *wire)
{
	lp_text_grow(&wire->input, READ_SIZE);
	ssize_t size = read(wire->in_fd, wire->input.data + wire->input.size, READ_SIZE);

	if (size > 0)
		wire->input.size += size;
	else if (size == 0 || (errno != EINTR && errno != EAGAIN))
		wire->is_closed = true;
}

static void drop_front(struct lp_text *text, size_t size)
{
	text->size -= size;
	if (size)
		memmove(text->data, text->data + size, text->size);
}

/* The descriptor may be shared, so it stays a blocking one. When it polls writable, PIPE_BUF bytes have room. */
void dap_wire_write(struct dap_wire *wire)
{
	struct lp_text *output = &wire->output;

	pthread_mutex_lock(&wire->lock);
	while (wire->written < output->size && poll(&(struct pollfd){ wire->out_fd, POLLOUT, 0 }, 1, 0) > 0) {
		ssize_t size = write(wire->out_fd, output->data + wire->written,
				     LP_MIN(output->size - wire->written, (size_t)PIPE_BUF));

		if (size < 0 && (errno == EINTR || errno == EAGAIN))
			break;
		wire->is_closed |= size < 0;
		wire->written = size < 0 ? output->size : wire->written + size;
	}
	if (wire->written >= output->size / 2) {
		drop_front(output, wire->written);
		wire->written = 0;
	}
	pthread_mutex_unlock(&wire->lock);
}

size_t dap_wire_backlog(struct dap_wire *wire)
{
	pthread_mutex_lock(&wire->lock);
	size_t backlog = wire->output.size - wire->written;

	pthread_mutex_unlock(&wire->lock);
	return backlog;
}

static const char *find(const struct lp_text *text, size_t within, const char *wanted)
{
	return text->size ? memmem(text->data, LP_MIN(text->size, within), wanted, strlen(wanted)) : NULL;
}

static void skip_what_is_useless(struct dap_wire *wire)
{
	struct lp_text *input = &wire->input;
	size_t skipped = LP_MIN(wire->to_skip, input->size);

	drop_front(input, skipped);
	wire->to_skip -= skipped;
	if (!wire->is_out_of_step)
		return;
	const char *next = find(input, SIZE_MAX, length_field);

	drop_front(input,
		   next ? (size_t)(next - input->data) : input->size - LP_MIN(input->size, strlen(length_field)));
	wire->is_out_of_step = !next;
}

static bool read_length(const char *start, size_t size, uint64_t *length)
{
	LP_SCOPED_FREE char *header = lp_strndup(start, size);
	char *at = strcasestr(header, length_field);

	if (!at)
		return false;
	at += strlen(length_field);
	at += strspn(at, " \t");
	if (!isdigit((unsigned char)*at))
		return false;
	*length = strtoull(at, &at, 10);
	at += strspn(at, " \t");
	return !*at || *at == '\r';
}

struct lp_error *dap_wire_next(struct dap_wire *wire, json_t **ret)
{
	struct lp_text *input = &wire->input;
	json_error_t fault;
	uint64_t length;

	*ret = NULL;
	skip_what_is_useless(wire);
	const char *end = find(input, MAX_HEADER_SIZE, header_end);

	if (wire->is_out_of_step || (!end && input->size < MAX_HEADER_SIZE))
		return NULL;
	if (!end || !read_length(input->data, end - input->data, &length)) {
		wire->to_skip = 1;
		wire->is_out_of_step = true;
		return lp_error_new(LP_SYNTAX, "a message must start with a header that gives its Content-Length");
	}
	size_t header_size = end - input->data + strlen(header_end);

	if (length > DAP_MAX_MESSAGE_SIZE) {
		/* The length may be the very mistake, and JSON cannot hold a header. */
		wire->to_skip = header_size;
		wire->is_out_of_step = true;
		return lp_error_new(LP_LIMIT, "the message is larger than the limit of %d bytes", DAP_MAX_MESSAGE_SIZE);
	}
	if (input->size - header_size < length)
		return NULL;
	*ret = json_loadb(input->data + header_size, length, JSON_DECODE_ANY, &fault);
	drop_front(input, header_size + length);
	return *ret ? NULL : lp_error_new(LP_SYNTAX, "the message is not JSON: %s", fault.text);
}

/* head is an open object. */
static void send_message(struct dap_wire *wire, struct lp_text *head, struct lp_text *body)
{
	if (body) {
		lp_json_key(head, "body");
		lp_text_bytes(head, body->data, body->size);
		lp_json_close_object(head);
	}
	pthread_mutex_lock(&wire->lock);
	lp_json_unsigned(head, "seq", ++wire->last_seq);
	lp_json_close_object(head);
	lp_text_printf(&wire->output, "%s %zu%s", length_field, head->size, header_end);
	lp_text_bytes(&wire->output, head->data, head->size);
	pthread_mutex_unlock(&wire->lock);
}

void dap_send_event(struct dap_wire *wire, const char *event, struct lp_text *body)
{
	LP_SCOPED(lp_text) head = { 0 };

	lp_json_open_object(&head, NULL);
	lp_json_string(&head, "type", "event");
	lp_json_string(&head, "event", event);
	send_message(wire, &head, body);
}

static void start_response(struct lp_text *head, const json_t *request, bool is_success)
{
	lp_json_open_object(head, NULL);
	lp_json_string(head, "type", "response");
	lp_json_signed(head, "request_seq", json_integer_value(json_object_get(request, "seq")));
	lp_json_string(head, "command", json_string_value(json_object_get(request, "command")) ?: "");
	lp_json_bool(head, "success", is_success);
}

void dap_send_response(struct dap_wire *wire, const json_t *request, struct lp_text *body)
{
	LP_SCOPED(lp_text) head = { 0 };

	start_response(&head, request, true);
	send_message(wire, &head, body);
}

void dap_error_text(struct lp_text *out, const struct lp_error *err)
{
	lp_text_add(out, err->message);
	if (err->hint)
		lp_text_printf(out, "\nhint: %s", err->hint);
}

/* The text goes in as a variable, since braces in the format would be taken for one. */
void dap_send_failure(struct dap_wire *wire, const json_t *request, const struct lp_error *err)
{
	LP_SCOPED(lp_text) head = { 0 }, body = { 0 }, text = { 0 };

	dap_error_text(&text, err);
	start_response(&head, request, false);
	lp_json_string(&head, "message", lp_text_string(&text));
	lp_json_open_object(&body, NULL);
	lp_json_open_object(&body, "error");
	lp_json_unsigned(&body, "id", err->cause + 1);
	lp_json_string(&body, "format", strpbrk(text.data, "{}") ? "{_text}" : text.data);
	lp_json_open_object(&body, "variables");
	lp_json_string(&body, "_text", text.data);
	lp_json_close_object(&body);
	lp_json_close_object(&body);
	send_message(wire, &head, &body);
}

static const json_t *member(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_null(value) ? NULL : value;
}

static struct lp_error *expected(const char *key, const char *what)
{
	return lp_error_new(LP_USAGE, "\"%s\" must be %s", key, what);
}

struct lp_error *dap_get_string(const json_t *object, const char *key, const char **ret)
{
	const json_t *value = member(object, key);

	if (value && !json_is_string(value))
		return expected(key, "a string");
	*ret = value ? json_string_value(value) : *ret;
	return NULL;
}

struct lp_error *dap_get_number(const json_t *object, const char *key, int *ret)
{
	const json_t *value = member(object, key);

	if (value && (!json_is_integer(value) || json_integer_value(value) < 0 || json_integer_value(value) >= INT_MAX))
		return expected(key, "a whole number from 0 to 2147483646");
	*ret = value ? (int)json_integer_value(value) : *ret;
	return NULL;
}

struct lp_error *dap_get_bool(const json_t *object, const char *key, bool *ret)
{
	const json_t *value = member(object, key);

	if (value && !json_is_boolean(value))
		return expected(key, "true or false");
	*ret = value ? json_is_true(value) : *ret;
	return NULL;
}

struct lp_error *dap_get_array(const json_t *object, const char *key, const json_t **ret)
{
	const json_t *value = member(object, key);

	/* Lua cannot tell an empty array from an empty object. */
	if (value && !json_is_array(value) && !(json_is_object(value) && !json_object_size(value)))
		return expected(key, "an array");
	*ret = value ?: *ret;
	return NULL;
}
