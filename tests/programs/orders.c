/* Prices five orders, and prints each quantity and price for comparison with what a probe saw. */
#include <stdio.h>

struct order {
	int quantity;
	const char *item;
};

int unit_price = 7;

static inline __attribute__((always_inline)) int taxed(int amount)
{
	return amount + amount / unit_price; /* in taxed */
}

__attribute__((noinline)) int price(const struct order *order, int discount) /* price starts */
{
	int net = order->quantity * unit_price - discount; /* first statement */

	/* a line with no code */
	return taxed(net);
}

__attribute__((noinline)) int shipping(int weight)
{
	return taxed(weight * 3);
}

__attribute__((noinline)) int a_function_whose_name_is_far_longer_than_the_kernel_allows_an_event_to_be(int value)
{
	return value + unit_price;
}

int main(int argc, char **argv)
{
	for (int quantity = 1; quantity <= 5; quantity++) {
		struct order order = { quantity, "tea" };

		printf("%d %d\n", quantity, price(&order, argc));
	}
	return shipping(argc) + a_function_whose_name_is_far_longer_than_the_kernel_allows_an_event_to_be(argc) == 0;
}
