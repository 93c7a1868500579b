// The library's sequences and smart pointers, and virtual bases.
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "opaque.h"

struct Point {
	int x, y;
};

struct Store {
	std::vector<int> few{ 1, 2, 3 }, none, many = std::vector<int>(100, 9);
	std::vector<std::string> names{ "ada", std::string(30, 'b') };
	std::array<short, 3> fixed{ 4, 5, 6 };
	std::unique_ptr<Point> owned{ new Point{ 7, 8 } }, unset;
	std::shared_ptr<Point> shared = std::make_shared<Point>(Point{ 9, 10 });
};

struct Root {
	long shared = 7, hidden = 1;
};

struct Left : virtual Root {
	long hidden = 2;
};

struct Right : virtual Root {
	long own = 3;
};

struct Both : Left, Right {
};

OPAQUE void inspect(Store &store, int i)
{
	KEEP(&store, i, 0, 0);
}

OPAQUE void inherit(Both &both, Right *right)
{
	KEEP(&both, right, 0, 0);
}

int main()
{
	Store store;
	Both both;
	Right alone;

	inspect(store, 2);
	inspect(store, 3);
	alone.shared = 8;
	inherit(both, &both);
	inherit(both, &alone);
}
