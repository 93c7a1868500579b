/* A struct that is stored big-endian, with each kind of member. */
#include <stdint.h>

enum kind { PING = 1, PONG = 2 };

struct __attribute__((scalar_storage_order("big-endian"))) packet {
	uint16_t port;
	unsigned char version : 4, words : 4;
	unsigned short flags : 3, offset : 13;
	int drift : 12;
	enum kind kind;
	short pair[2];
	float ratio;
	int64_t total;
	const char *name;
};

__attribute__((noipa)) int take(struct packet *packet)
{
	return packet->port;
}

int main(void)
{
	struct packet first = { 443, 4, 5, 2, 1234, -6, PONG, { 7, -8 }, 1.5f, -5000000000, "one" }, second = { 80 };

	return take(&first) + take(&second) != 523;
}
