#version 460
layout(local_size_x = 3) in;
layout(binding = 0) uniform samplerBuffer source;
layout(binding = 1, rgba32f) uniform writeonly imageBuffer result;

void main() {
  int i = int(gl_LocalInvocationIndex);
  imageStore(result, i, texelFetch(source, i) * textureSize(source));
}
