#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "part.glsl"

layout(location = 0) in vec3 local_position;
layout(location = 1) in vec3 local_normal;
layout(location = 2) in vec2 local_uv;
layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;

void main() {
  position = (model * vec4(local_position, 1.0)).xyz;
  normal = mat3(model) * local_normal;
  uv = local_uv * uv_scale;
  gl_Position = view_projection * vec4(position, 1.0);
}
