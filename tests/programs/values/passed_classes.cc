/* Small classes that are returned in registers or in memory, members of one name, optionals and tuples. */
#include <optional>
#include <string>
#include <tuple>

#define KEEP __attribute__((noinline))

struct Pinned {
	long n;
	explicit Pinned(long n) : n(n)
	{
	}
	Pinned(const Pinned &) = delete;
};

struct Movable {
	long n;
	explicit Movable(long n) : n(n)
	{
	}
	Movable(Movable &&) = default;
};

struct Counted {
	long n;
	explicit Counted(long n) : n(n)
	{
	}
	Counted(const Counted &other) : n(other.n + 1)
	{
	}
};

struct Assignable {
	long n;
	explicit Assignable(long n) : n(n)
	{
	}
	Assignable &operator=(Assignable &&) = default;
};

struct Extended {
	long n;
	explicit Extended(long n) : n(n)
	{
	}
	Extended(const Extended &other, long more) : n(other.n + more)
	{
	}
};

struct Buyer {
	int id = 17;
};

struct Seller {
	int id = 23;
};

struct Broker : Buyer, Seller {
	int fee = 5;
	KEEP int total() const
	{
		return Buyer::id + Seller::id + fee;
	}
};

struct Empty {
};

volatile long sink;

KEEP Pinned pinned(int n)
{
	return Pinned(n + 100);
}
KEEP Movable movable(int n)
{
	return Movable(n + 200);
}
KEEP Counted counted(int n)
{
	return Counted(n + 300);
}
KEEP Assignable assignable(int n)
{
	return Assignable(n + 400);
}
KEEP Extended extended(int n)
{
	return Extended(n + 500);
}
KEEP std::optional<int> lookup(int key)
{
	return key < 0 ? std::nullopt : std::optional<int>(key * 3);
}

KEEP void show(const std::tuple<int, std::string, Empty, std::tuple<char, long>> &row,
	       const std::optional<std::string> &note)
{
	sink = std::get<0>(row) + note.has_value();
}

int main(int argc, char **)
{
	Broker broker;

	sink = pinned(argc).n + movable(argc).n + counted(argc).n + assignable(argc).n + extended(argc).n;
	sink = lookup(argc).value_or(0);
	sink = lookup(-argc).value_or(0);
	sink = broker.total();
	show({ 1, "two", {}, { 'c', -4 } }, "noted");
	show({ 2, "", {}, { 'd', 5 } }, std::nullopt);
}
