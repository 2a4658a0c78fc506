#version 450
layout(location = 0) in vec3 position;
layout(location = 0) out vec2 uv;

layout(push_constant) uniform Camera { mat4 view_projection; float uv_scale; };

void main() {
  uv = position.xz * uv_scale;
  gl_Position = view_projection * vec4(position, 1.0);
}
