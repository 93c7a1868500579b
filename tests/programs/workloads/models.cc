// Reads 3D models with tinyobjloader: C++ with streams, strings, vectors and maps.
#define TINYOBJLOADER_IMPLEMENTATION
#include <tiny_obj_loader.h>

#include <cstdio>

static const char materials[] =
	"newmtl red\nKa 0.1 0 0\nKd 1 0.25 0\nKs .5 .5 .5\nNs 1e2\nNi 1.4\nd 0.5\nillum 2\n"
	"map_Kd -o 1 2 3 -clamp on -s 2 2 red.png\n\n# another\nnewmtl glass\r\nTr 0.75\nTf 1 1 1\n"
	"bump -bm 0.2 -imfchan l glass.png\nPr 0.3\nshine high\n";

int main()
{
	std::string model = "mtllib all.mtl\n";
	size_t sum = 0;

	for (int i = 0; i < 30; i++) {
		std::string n = std::to_string(i);

		model += "v " + n + ".5 -" + std::to_string(i * i % 7) + "e-1 +" + std::to_string(i % 4) + "\r\n";
		model += "vn 0 1 0." + n + "\nvt 0." + n + " 1\n";
		if (i % 7 == 6)
			model +=
				"g part" + n + " all\nusemtl " + (i % 2 ? "red" : "glass") + "\ns " + n + "\nl 1 2 3\n";
		if (i % 11 == 10)
			model += "o thing" + n + "\ns off\np -1\n# note\n\n";
		if (i > 5)
			model += i % 3 ? "f -1/-1/-1 -2/-2/-2 -3/-3/-3 -4/-4/-4\n" : "f 1//1 2//2 3//3 -2//4 -1//5\n";
	}
	for (bool triangulate : { false, true }) {
		tinyobj::ObjReaderConfig config;
		tinyobj::ObjReader reader;

		config.triangulate = triangulate;
		sum += reader.ParseFromString(model, materials, config) + reader.GetShapes().size();
	}
	std::printf("%zu\n", sum);
}
