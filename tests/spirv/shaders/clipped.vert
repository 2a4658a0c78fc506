#version 450
layout(binding = 1) uniform Camera { mat4 transform; vec4 planes[2]; };
layout(location = 0) in vec3 position;
layout(location = 1) in uint packed_color;
layout(location = 0) out vec4 color;
out float gl_ClipDistance[2];
invariant gl_Position;

void main() {
  gl_Position = transform * vec4(position, gl_InstanceIndex);
  for (int index = 0; index < 2; ++index) gl_ClipDistance[index] = dot(planes[index], gl_Position);
  color = unpackUnorm4x8(packed_color);
}
