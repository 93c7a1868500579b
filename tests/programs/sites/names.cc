// C++ names, and an exception that crosses a probed function.
#include <cstdio>

#define KEEP __attribute__((noinline))

static volatile int sink;

namespace shop
{
struct Cart {
	KEEP int add(int n)
	{
		return sink = n;
	}
	KEEP int add(int n, int times)
	{
		return sink = n * times;
	}
	KEEP int operator+(int n)
	{
		return sink = n + 1;
	}
	KEEP int operator<<(int n)
	{
		return sink = n + 2;
	}
	KEEP int operator()(int n)
	{
		return sink = n + 3;
	}
	KEEP int parse(int n)
	{
		return sink = n + 4;
	}
	KEEP explicit operator bool() const
	{
		return sink;
	}
	KEEP int weigh(const Cart &, std::size_t n) const
	{
		return sink = n + 6;
	}
	KEEP int weigh(Cart &, unsigned n)
	{
		return sink = n + 7;
	}
};

inline namespace v2
{
KEEP int current(int n)
{
	return sink = n + 8;
}
} // namespace v2

// With a virtual base and a virtual destructor, the compiler makes every variant of both.
struct Paper {
	int width;
};

struct Receipt : virtual Paper {
	KEEP Receipt(int n);
	KEEP virtual ~Receipt();
};

Receipt::Receipt(int n)
{
	sink = n;
}

Receipt::~Receipt()
{
	sink = -1;
}

template <typename T> KEEP T twice(T n)
{
	return sink = n + n;
}

namespace
{
KEEP int hidden(int n)
{
	return sink = n + 5;
}
} // namespace
} // namespace shop

KEEP int parse(int n)
{
	if (n < 0)
		throw n;
	return sink = n * 2;
}

int main(int one, char **)
{
	shop::Cart cart;

	cart.add(one), cart.add(one + 1, one + 6), cart + (one + 2), cart << (one + 3), cart(one + 4);
	shop::twice<int>(one + 5), shop::twice<long>(one + 6), shop::hidden(one + 7), cart.parse(one + 8);
	shop::current(one + 9), sink = bool(cart), static_cast<const shop::Cart &>(cart).weigh(cart, one + 10),
				cart.weigh(cart, one + 11u);

	shop::Receipt kept(one + 12), *volatile thrown_away = new shop::Receipt(one + 13);

	delete thrown_away;
	for (int n = -one; n < 3; n++) {
		try {
			parse(n);
		} catch (int) {
			std::puts("caught"); /* catch */
		}
	}
}
