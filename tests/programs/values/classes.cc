// References, bases, the implicit this, and the library's strings.
#include <cstdio>
#include <string>
#include <string_view>

#include "opaque.h"

namespace shop
{
enum class State : unsigned char { open, paid = 200 };

int limit = 12;

struct Named {
	virtual ~Named() = default;
	int id = 3;
};

struct Counted {
	long count = 4;
};

struct Cart : Named, Counted {
	static int made;
	State state = State::paid;
	std::string owner = "ada";

	int add(const int &price, Counted &other);
};

int Cart::made = 2;

OPAQUE int Cart::add(const int &price, Counted &other)
{
	KEEP(this, &price, &other, made + limit);
	return price;
}
} // namespace shop

OPAQUE void greet(const std::string &name, std::string_view part, std::string copy)
{
	KEEP(&name, part.data(), part.size(), &copy);
}

OPAQUE std::string label(int number)
{
	if (number < 0)
		throw number;
	return "no. " + std::to_string(number);
}

int main()
{
	shop::Cart cart;
	shop::Counted other{ 9 };
	std::string_view alphabet = "abcdefghijklmnopqrstuvwxyz";

	cart.add(25, other);
	greet("short", alphabet.substr(2, 3), std::string(40, 'y'));
	greet(std::string("a\0b", 3), {}, std::string(2000, 'z'));
	std::puts(label(7).c_str());
}
