#version 460
// Many invocations write one value.
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared bool found;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i == 0) found = false;
  barrier();
  if (i % 3 == 0) found = true;
  barrier();
  if (found) words[0] = 1;
}
