/* The protocol's messages on two descriptors. Neither reading nor sending ever blocks. */
#pragma once

#include "internal/base/json.h"

#include <jansson.h>
#include <pthread.h>

enum { DAP_MAX_MESSAGE_SIZE = 1 << 20 };

struct dap_wire {
	int in_fd, out_fd;
	bool is_closed; /* the editor has gone */

	struct lp_text input;
	size_t to_skip;
	bool is_out_of_step; /* after a bad header, until the next good one */

	pthread_mutex_t lock; /* events may come from any thread */
	struct lp_text output;
	size_t written;
	uint64_t last_seq;
};

void dap_wire_release(struct dap_wire *wire);

/* Each is for a descriptor that polls ready. */
void dap_wire_read(struct dap_wire *wire);
void dap_wire_write(struct dap_wire *wire);

size_t dap_wire_backlog(struct dap_wire *wire); /* bytes that the editor has yet to take */

/* Takes the next whole message, which the caller owns; NULL if there is none. After an error it can be called again. */
struct lp_error *dap_wire_next(struct dap_wire *wire, json_t **ret);

/* A body is an open JSON object, which these close. It may be NULL. request may be NULL for one that was unreadable. */
void dap_send_event(struct dap_wire *wire, const char *event, struct lp_text *body);
void dap_send_response(struct dap_wire *wire, const json_t *request, struct lp_text *body);
void dap_send_failure(struct dap_wire *wire, const json_t *request, const struct lp_error *err);

/* The message, and then the hint. */
void dap_error_text(struct lp_text *out, const struct lp_error *err);

/* Each leaves *ret alone where the member is absent or null. */
struct lp_error *dap_get_string(const json_t *object, const char *key, const char **ret);
struct lp_error *dap_get_number(const json_t *object, const char *key, int *ret); /* from 0 up */
struct lp_error *dap_get_bool(const json_t *object, const char *key, bool *ret);
struct lp_error *dap_get_array(const json_t *object, const char *key, const json_t **ret);
