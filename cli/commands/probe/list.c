/* -l: the probes that the kernel has, in the terms of their source. */
#include "modes.h"

#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/dwarf/symbols.h"

enum { MAX_SHOWN_PLACES = 4 };

/* What is shown of one probe, ours or not. */
struct listed_probe {
	struct lp_event_name name;
	const char *path, *spec;
	LP_VECTOR(struct lp_catalog_site) sites;
	struct lp_strings fields;
	struct lp_arena arena;
};

static void listed_probe_release(struct listed_probe *entry)
{
	LP_RELEASE(&entry->sites);
	LP_RELEASE(&entry->fields);
	lp_arena_release(&entry->arena);
}
LP_DEFINE_SCOPED_VALUE(listed_probe)

static void describe_own(const struct lp_catalog *catalog, struct listed_probe *entry)
{
	const struct lp_catalog_probe *probe = catalog->probes.items[0];

	entry->path = probe->path;
	entry->spec = probe->spec;
	for (size_t i = 0; i < probe->field_count; i++)
		LP_PUSH(&entry->fields, probe->field_names[i]);
	LP_EACH(event, &catalog->events)
		for (size_t i = 0; !(*event)->is_helper && i < (*event)->site_count; i++)
			LP_PUSH(&entry->sites, (*event)->sites[i]);
}

/* A site that lineprobe did not define has only the kernel's text, which stands in where the binary says nothing. */
static struct lp_catalog_site locate_foreign(struct probe_command *command, const struct lp_defined_site *defined,
					     struct listed_probe *entry)
{
	struct lp_listed_place place = lp_listed_place_parse(defined, &entry->arena);
	struct lp_spec_request request = { .has_target = true, .target = place.target };
	struct lp_catalog_site site = { .kind = defined->is_return ? LP_SITE_RETURN : LP_SITE_ADDRESS };
	struct lp_source_frame *unknown = LP_ARENA_NEW(&entry->arena, struct lp_source_frame);
	struct lp_target *target = NULL;

	request.target.vmlinux = command->targets.pending.target.vmlinux;
	lp_error_free(probe_open_target(command, &request, &target));
	entry->path = place.target.path ?: "kernel";
	unknown->function = defined->place;
	if (target && lp_listed_place_locate(&place, target, &site.link_address)) {
		const struct lp_symbol *symbol = lp_binary_symbol_at(target->binary, site.link_address);

		target->frames = target->frames ?: lp_frame_finder_new(target->binary, target->notices);
		site.frames = lp_frames_at(target->frames, site.link_address);
		if (symbol)
			unknown->function =
				lp_arena_format(&entry->arena, "%s+%llu", symbol->name,
						(unsigned long long)(site.link_address - symbol->link_address));
	}
	if (!site.frames.count)
		site.frames = (struct lp_source_frames){ unknown, 1 };
	return site;
}

static void describe_foreign(struct probe_command *command, struct lp_defined_event event, struct listed_probe *entry)
{
	for (size_t i = 0; i < event.site_count; i++)
		LP_PUSH(&entry->sites, locate_foreign(command, &event.sites[i], entry));
	for (char *rest = lp_arena_strdup(&entry->arena, event.sites->arguments); rest && *rest;) {
		char *argument = strsep(&rest, " ");

		LP_PUSH(&entry->fields, strsep(&argument, "="));
	}
}

static void write_places(struct lp_text *out, const struct listed_probe *entry)
{
	LP_SCOPED(lp_map) places = { 0 };

	LP_EACH(site, &entry->sites) {
		LP_SCOPED(lp_text) place = { 0 };

		probe_write_place(&place, site->frames.count ? site->frames.items : &(struct lp_source_frame){ 0 },
				  site->kind);
		if (lp_map_add(&places, place.data, place.size) && places.values.count <= MAX_SHOWN_PLACES)
			lp_text_printf(out, "%s%s", places.values.count > 1 ? ", " : "", lp_text_string(&place));
	}
	if (places.values.count > MAX_SHOWN_PLACES)
		lp_text_printf(out, " and %zu more", places.values.count - MAX_SHOWN_PLACES);
}

static void write_text(struct lp_text *out, const struct lp_lasting_probe *probe, const struct listed_probe *entry)
{
	LP_SCOPED_FREE char *name = lp_format("%s:%s", entry->name.group, entry->name.name);

	lp_text_printf(out, "  %-20s (on ", name);
	write_places(out, entry);
	if (strcmp(entry->path, "kernel") != 0)
		lp_text_safef(out, " in %s", entry->path);
	LP_EACH(field, &entry->fields) {
		lp_text_add(out, field == entry->fields.items ? " with " : " ");
		lp_text_safe(out, *field);
	}
	if (entry->sites.count > 1)
		lp_text_printf(out, ", %zu sites", entry->sites.count);
	lp_text_char(out, ')');
	if (probe->mismatch)
		lp_text_safef(out, " [stale: %s]", probe->mismatch);
	lp_text_char(out, '\n');
}

static void write_json(struct lp_text *out, const struct lp_lasting_probe *probe, const struct listed_probe *entry)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "group", entry->name.group);
	lp_json_string(out, "event", entry->name.name);
	lp_json_string(out, "spec", entry->spec);
	lp_json_string(out, "target", entry->path);
	lp_json_string(out, "stale", probe->mismatch);
	lp_json_open_array(out, "events");
	LP_EACH(event, &probe->events)
		lp_json_string(out, NULL, event->sites->event.name);
	lp_json_close_array(out);
	lp_json_open_array(out, "fields");
	LP_EACH(field, &entry->fields)
		lp_json_string(out, NULL, *field);
	lp_json_close_array(out);
	lp_json_open_array(out, "sites");
	LP_EACH(site, &entry->sites) {
		lp_json_open_object(out, NULL);
		probe_write_site_json(out, site->link_address, site->frames);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}

struct lp_error *probe_list(struct probe_command *command)
{
	LP_SCOPED(lp_tracefs) *tracefs = NULL;
	LP_SCOPED(lp_lasting_probes) probes = { 0 };

	LP_TRY(lp_tracefs_open(&tracefs));
	LP_TRY(lp_lasting_list(tracefs, &probes));
	LP_EACH(probe, &probes) {
		LP_SCOPED(listed_probe) entry = { .name = probe->events.items[0].sites->event };

		if (!probe_filter_takes_probe(command->filter ?: "*", probe))
			continue;
		if (lp_lasting_probe_is_ours(probe))
			describe_own(&probe->catalog, &entry);
		else
			describe_foreign(command, probe->events.items[0], &entry);
		(command->is_json ? write_json : write_text)(&command->cli->out, probe, &entry);
	}
	return NULL;
}
