/* The table of requests, and the small ones. */
#include "sources.h"

static struct lp_error *initialize(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	static const char *const abilities[] = {
		"supportsConfigurationDoneRequest", "supportsLogPoints",
		"supportsConditionalBreakpoints",   "supportsHitConditionalBreakpoints",
		"supportsFunctionBreakpoints",	    "supportsBreakpointLocationsRequest",
	};
	bool lines_from_1 = true, columns_from_1 = true;
	const char *client = "", *path_format = "path";

	LP_TRY(dap_get_bool(arguments, "linesStartAt1", &lines_from_1));
	LP_TRY(dap_get_bool(arguments, "columnsStartAt1", &columns_from_1));
	LP_TRY(dap_get_string(arguments, "clientID", &client) ?: dap_get_string(arguments, "pathFormat", &path_format));
	if (strcmp(path_format, "uri") == 0)
		return lp_error_new(LP_UNSUPPORTED, "lineprobe takes sources by their paths, not by URIs");
	adapter->first_line = lines_from_1;
	adapter->first_column = columns_from_1;
	adapter->wants_one_variable = strcmp(client, "vscode") == 0;
	for (size_t i = 0; i < LP_COUNT(abilities); i++)
		lp_json_bool(body, abilities[i], true);
	return NULL;
}

static struct lp_error *finish_configuration(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	adapter->is_configured = true;
	return dap_start_if_ready(adapter);
}

static struct lp_error *set_exception_breakpoints(struct dap_adapter *adapter, const json_t *arguments,
						  struct lp_text *body)
{
	if (json_array_size(json_object_get(arguments, "filters")))
		return lp_error_hint(lp_error_new(LP_UNSUPPORTED, "lineprobe has no exception breakpoints"),
				     "set a function breakpoint on __cxa_throw");
	return NULL;
}

/* Editors ask at once, and there is nothing to do with a thread that never stops. So each process stands as one. */
static struct lp_error *list_threads(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	int command_pid = adapter->session ? lp_session_command_pid(adapter->session) : 0;
	struct lp_pids pids = command_pid ? (struct lp_pids){ &command_pid, .count = 1 } : adapter->options.scope.pids;

	lp_json_open_array(body, "threads");
	for (size_t i = 0; adapter->session && i < pids.count; i++) {
		LP_SCOPED_FREE char *name = lp_format("process %d", pids.items[i]);

		lp_json_open_object(body, NULL);
		lp_json_signed(body, "id", pids.items[i]);
		lp_json_string(body, "name", name);
		lp_json_close_object(body);
	}
	lp_json_close_array(body);
	return NULL;
}

static struct lp_error *list_variables(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	int reference = 0, start = 0, count = 0;

	LP_TRY(dap_get_number(arguments, "variablesReference", &reference));
	LP_TRY(dap_get_number(arguments, "start", &start) ?: dap_get_number(arguments, "count", &count));
	return dap_variables_list(&adapter->variables, reference, start, count, body);
}

static struct lp_error *terminate(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	dap_end_session(adapter);
	return NULL;
}

static struct lp_error *disconnect(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	adapter->has_disconnected = true;
	return terminate(adapter, arguments, body);
}

static const struct {
	const char *command;
	dap_handler *handle;
} handlers[] = {
	{ "initialize", initialize },
	{ "attach", dap_attach },
	{ "launch", dap_launch },
	{ "configurationDone", finish_configuration },
	{ "setBreakpoints", dap_set_breakpoints },
	{ "setFunctionBreakpoints", dap_set_function_breakpoints },
	{ "setExceptionBreakpoints", set_exception_breakpoints },
	{ "breakpointLocations", dap_list_locations },
	{ "threads", list_threads },
	{ "variables", list_variables },
	{ "terminate", terminate },
	{ "disconnect", disconnect },
};

static struct lp_error *refuse(const char *command)
{
	static const char *const need_a_stop[] = {
		"pause",	   "continue",	    "next",	    "stepIn",	  "stepOut", "stepBack",
		"reverseContinue", "goto",	    "restartFrame", "stackTrace", "scopes",  "evaluate",
		"setVariable",	   "setExpression", "readMemory",   "writeMemory"
	};

	for (size_t i = 0; i < LP_COUNT(need_a_stop); i++)
		if (strcmp(command, need_a_stop[i]) == 0)
			return lp_error_hint(lp_error_new(LP_UNSUPPORTED,
							  "lineprobe never stops the program, so there is no '%s'",
							  command),
					     "set a logpoint, with the values that you want in {braces}");
	return lp_error_new(LP_UNSUPPORTED, "lineprobe does not support the request '%.100s'", command);
}

static struct lp_error *handle(struct dap_adapter *adapter, const json_t *request, struct lp_text *body)
{
	const char *command = json_string_value(json_object_get(request, "command"));
	const char *type = json_string_value(json_object_get(request, "type"));

	if (!command || !type || strcmp(type, "request") != 0 || !json_is_integer(json_object_get(request, "seq")))
		return lp_error_new(
			LP_SYNTAX, "a request is an object with a \"seq\", a \"command\" and the \"type\" \"request\"");
	for (size_t i = 0; i < LP_COUNT(handlers); i++)
		if (strcmp(command, handlers[i].command) == 0)
			return handlers[i].handle(adapter, json_object_get(request, "arguments"), body);
	return refuse(command);
}

void dap_serve(struct dap_adapter *adapter, const json_t *message)
{
	LP_SCOPED(lp_text) body = { 0 };

	lp_json_open_object(&body, NULL);
	LP_SCOPED(lp_error) *err = handle(adapter, message, &body);

	if (err) {
		dap_send_failure(&adapter->wire, message, err);
		return;
	}
	dap_send_response(&adapter->wire, message, &body);
	/* Points can be set from now on; those that come before the target wait for it. */
	if (strcmp(json_string_value(json_object_get(message, "command")), "initialize") == 0)
		dap_send_event(&adapter->wire, "initialized", NULL);
}
