#version 460
layout(binding = 11) uniform sampler2DShadow map;
layout(binding = 12) uniform sampler2DArrayShadow cascades;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;

void main() {
  float depth = fract(uv.x * 0.7);
  first = vec4(texture(map, vec3(uv, depth)), textureLodOffset(map, vec3(uv, depth), 0, ivec2(1, -1)),
               textureProj(map, vec4(uv, depth, 2)), textureGrad(cascades, vec4(uv, 1, depth), vec2(0), vec2(0)));
  second = textureGather(map, uv, depth) + textureGather(cascades, vec3(uv, 2), depth);
}
