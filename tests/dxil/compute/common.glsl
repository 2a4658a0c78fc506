// The resources of every shader here. Each is dispatched as 2 x 2 workgroups of at most 32 invocations.
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

#ifndef OWN_SIZE
layout(local_size_x = 32) in;
#endif

// Random bits, and random numbers from -4 to 4.
layout(binding = 0) readonly buffer Inputs { uint words[1024]; float numbers[1024]; };
// The first two must be the host device's exactly, and the last to one part in 50,000.
layout(binding = 1) buffer Outputs { uint common_words[1024]; uint exact[128 * 48]; float near[128 * 24]; };

#define ID ((gl_WorkGroupID.y * 2 + gl_WorkGroupID.x) * 32 + gl_LocalInvocationIndex)
uint exact_count = 0;
uint near_count = 0;

uint word(uint n) { return words[ID * 8 + n]; }
float number(uint n) { return numbers[ID * 8 + n]; }
vec4 vector(uint n) { return vec4(number(n), number(n + 1), number(n + 2), number(n + 3)); }

void put(uint x) { exact[ID * 48 + exact_count++] = x; }
void put(int x) { put(uint(x)); }
void put(bool x) { put(uint(x)); }
void put(float x) { put(floatBitsToUint(x)); }
void put(uint64_t x) { put(uint(x)); put(uint(x >> 32)); }
void put(int64_t x) { put(uint64_t(x)); }
void put(double x) { uvec2 halves = unpackDouble2x32(x); put(halves.x); put(halves.y); }
void put(uvec4 x) { put(x.x); put(x.y); put(x.z); put(x.w); }
void put(vec4 x) { put(floatBitsToUint(x)); }
void put_near(float x) { near[ID * 24 + near_count++] = x; }
void put_near(vec4 x) { put_near(x.x); put_near(x.y); put_near(x.z); put_near(x.w); }
