/* Counts each lost hit once, though two kinds of record may speak of it. */
#include "internal/tracefs/records.h"

void lp_losses_add(struct lp_losses *losses, const struct lp_loss *loss)
{
	while (losses->count <= loss->event)
		LP_PUSH(losses, { 0 });
	if (loss->is_exact)
		losses->items[loss->event].exact += loss->count;
	else
		losses->items[loss->event].reported += loss->count;
	losses->has_exact |= loss->is_exact;
}

/*
 * A recorder that can read the kernel's count of losses ends with LOST_SAMPLES records, which include what LOST ones
 * reported on the way. Otherwise LOST_SAMPLES come from the hardware, and are other losses.
 */
uint64_t lp_losses_of(const struct lp_losses *losses, const struct lp_capture_header *header, size_t event)
{
	if (event >= losses->count)
		return 0;
	bool is_superseded = losses->has_exact && header->events.items[event].attr.read_format & PERF_FORMAT_LOST;

	return losses->items[event].exact + (is_superseded ? 0 : losses->items[event].reported);
}
