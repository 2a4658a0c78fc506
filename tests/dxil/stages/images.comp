#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 13, rgba8) uniform image2D colours;
layout(binding = 14, r32ui) coherent uniform uimage2D counts;
layout(binding = 15, rgba32f) uniform image3D volume;
layout(binding = 16, rgba32f) uniform imageCubeArray cubes;
layout(binding = 17, r32i) uniform iimageBuffer list;
layout(binding = 2) uniform sampler2D plane;

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID);
  vec4 colour = imageLoad(colours, at);
  imageStore(colours, at, (colour.wzyx + textureLod(plane, vec2(at) / 8, 0)) / 2);
  imageAtomicAdd(counts, at / 2, uint(colour.x * 255));
  imageAtomicCompSwap(counts, at + 8, imageLoad(counts, at + 8).x, at.x);
  imageStore(volume, ivec3(at, 3), imageLoad(volume, ivec3(at, 2)) + vec4(imageSize(cubes), imageSize(list)));
  imageStore(cubes, ivec3(at, 7), vec4(imageSize(volume), imageSize(colours).y));
  imageAtomicMin(list, at.x, at.y - 3);
  imageStore(list, 8 + at.y * 8 + at.x, imageLoad(list, 100) * at.x);
}
