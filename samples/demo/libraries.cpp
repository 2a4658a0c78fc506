// Debian's libtinygltf.so brings the system's C++ runtime, which would keep a driver with a newer one from loading.
#define TINYGLTF_IMPLEMENTATION
#include <tiny_gltf.h>
