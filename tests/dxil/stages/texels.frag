#version 460
layout(binding = 2) uniform sampler2D plane;
layout(binding = 3) uniform sampler2DArray layers;
layout(binding = 4) uniform sampler3D volume;
layout(binding = 7) uniform samplerCubeArray cubes;
layout(binding = 8) uniform usampler2D ids;
layout(binding = 9) uniform samplerBuffer list;
layout(binding = 10) uniform sampler2DMS samples;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
layout(location = 2) out ivec4 third;

void main() {
  ivec2 at = ivec2(gl_FragCoord.xy) % 6;
  first = texelFetch(plane, at, 1) + texelFetchOffset(layers, ivec3(at, 1), 0, ivec2(2, 1)) +
          texelFetch(volume, at.xyx, 0) + texelFetch(list, at.x + at.y) + texelFetch(samples, at, 2);
  const ivec2 offsets[] = {{0, 1}, {-2, 3}, {4, -1}, {2, 2}};
  second = textureGather(plane, uv, 2) + textureGatherOffset(layers, vec3(uv, 1), at) +
           textureGatherOffsets(plane, uv, offsets, 1) + textureQueryLod(plane, uv * 4).xyxy;
  third = ivec4(texture(ids, uv)) + ivec4(textureSize(plane, 1), textureQueryLevels(plane), textureSize(list)) +
          ivec4(textureSize(cubes, 0), textureSamples(samples)) + ivec4(textureSize(volume, 0), textureSize(samples).y);
}
