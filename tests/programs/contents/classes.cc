// Objects behind pointers to their bases, a lambda's this, and containers that are passed and returned.
#include <map>
#include <memory>
#include <string>
#include <vector>

#define PROBED __attribute__((noinline))

struct Vehicle {
	int plate;
	Vehicle(int number = 0) : plate(number)
	{
	}
	virtual ~Vehicle()
	{
	}
};
struct Insured {
	long policy = 555;
	virtual ~Insured()
	{
	}
};
struct Lorry : Insured, Vehicle {
	int axles = 5;
	Lorry() : Vehicle(1)
	{
	}
};
struct Tanker : Lorry {
	std::vector<int> tanks{ 10, 20 };
};
struct Hired : virtual Vehicle {
	int days = 3;
};
namespace fleet
{
template <class T> struct Van : Vehicle {
	T load = 8;
};
} // namespace fleet
namespace
{
struct Moped : Vehicle {
	int cc = 49;
};
} // namespace

PROBED int charge(const Vehicle *v)
{
	return v->plate;
}

PROBED size_t park(const std::vector<std::unique_ptr<Vehicle>> &all)
{
	return all.size();
}

PROBED std::vector<int> restock(std::map<std::string, int> taken, std::map<std::string, int> &lent)
{
	lent = std::move(taken);
	return { lent["nuts"], 2 };
}

struct Meter {
	int total = 30;
	void feed(int scale)
	{
		auto add = [this, scale](int n) PROBED {
			total += n * scale; // adding
		};

		add(2);
	}
};

int main()
{
	std::vector<std::unique_ptr<Vehicle>> all;
	std::map<std::string, int> stock{ { "old", 1 } };

	all.emplace_back(new Vehicle(9));
	all.emplace_back(new Lorry);
	all.emplace_back(new Tanker);
	all.emplace_back(new Hired);
	all.emplace_back(new fleet::Van<unsigned long>);
	all.emplace_back(new Moped);
	for (auto &vehicle : all)
		charge(vehicle.get());
	park(all);
	restock({ { "nuts", 75 } }, stock);
	Meter().feed(10);
}
