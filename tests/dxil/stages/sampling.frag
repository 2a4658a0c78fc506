#version 460
layout(binding = 2) uniform sampler2D plane;
layout(binding = 3) uniform sampler2DArray layers;
layout(binding = 4) uniform sampler3D volume;
layout(binding = 5) uniform samplerCube cube;
layout(binding = 6) uniform sampler1D line;
layout(binding = 7) uniform samplerCubeArray cubes;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;

void main() {
  vec3 direction = vec3(uv, uv.x * uv.y - 0.3);
  first = texture(plane, uv) + texture(plane, uv, 1.5) + textureLod(plane, uv, 1.25) +
          textureOffset(plane, uv, ivec2(-3, 2)) + textureGrad(plane, uv, uv / 8, uv.yx / 16) +
          textureProj(plane, vec3(uv, 2));
  second = texture(layers, vec3(uv, 2)) + textureLodOffset(volume, direction, 0, ivec3(1, 2, -1)) +
           texture(cube, direction) + texture(line, uv.x) + textureLod(cubes, vec4(direction, 1), 1);
}
