// Conditions on inlined copies, on returns, and on C++'s strings and enums.
#include <string>
#include <string_view>

enum class Colour { red, green, blue };

volatile int total;
struct Hidden *hidden;

static inline __attribute__((always_inline)) void add(int amount)
{
	total += amount; // the inlined line
}

__attribute__((noipa)) int paint(int n, Colour colour, const std::string &name, std::string_view start)
{
	add(n);
	add(total % 1 + n + 100);
	add(1000);
	return n * n;
}

int main()
{
	const std::string names[] = { "oak", "oakwood", std::string(40, 'x') + "oak", "" };

	for (int n = 0; n < 8; n++)
		paint(n, Colour(n % 3), names[n % 4], std::string_view(names[n % 4]).substr(0, 3));
}
