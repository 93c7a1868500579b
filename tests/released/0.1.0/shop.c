/* A small program to practise on: it charges for a few orders, and prints only their sum. */
#include <stdio.h>

enum size { SMALL, MEDIUM, LARGE };

struct order {
	const char *item;
	enum size size;
	int count;
	long unit_price;
};

long charge(const struct order *order) __attribute__((noinline));

long charge(const struct order *order)
{
	long price = order->unit_price + 25L * order->size;
	long total = price * order->count;
	if (order->count >= 10)
		total -= total / 10;
	return total;
}

int main(void)
{
	static const struct order orders[] = {
		{ "tea", SMALL, 2, 250 },   { "coffee", LARGE, 1, 300 },   { "tea", MEDIUM, 12, 250 },
		{ "cocoa", SMALL, 3, 280 }, { "coffee", MEDIUM, 10, 300 }, { "tea", LARGE, 1, 250 },
	};
	long sum = 0;

	for (size_t i = 0; i < sizeof(orders) / sizeof(orders[0]); i++)
		sum += charge(&orders[i]);
	printf("%ld\n", sum);
	return 0;
}
