#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform image2D picture;
layout(binding = 1, r32ui) uniform uimage2D counts;

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID);
  if (any(greaterThanEqual(at, imageSize(picture)))) return;
  imageStore(picture, at, 1 - imageLoad(picture, at).gbar);
  imageAtomicAdd(counts, ivec2(at.x % 2, 0), 1);
}
