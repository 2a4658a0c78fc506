#version 460
layout(location = 0) in vec3 position;
layout(location = 1) in ivec2 cell;
layout(location = 3) in uvec4 joints;
layout(binding = 0) uniform Camera { mat4 view; vec4 planes[3]; };
layout(binding = 1) readonly buffer Offsets { vec4 offsets[]; };
layout(push_constant) uniform Pushed { float scale; };
layout(location = 0) out vec4 colour;
layout(location = 1) out vec2 uv;
layout(location = 1, component = 2) out float fog;
layout(location = 2) flat out ivec2 tag;
layout(location = 3) noperspective out vec2 screen;
layout(location = 4) centroid out vec3 normal;
out float gl_ClipDistance[3];
out float gl_CullDistance[2];

void main() {
  gl_Position = view * vec4(position * scale + offsets[gl_InstanceIndex].xyz / 8, 1);
  gl_PointSize = 1;
  for (int i = 0; i < 3; ++i) gl_ClipDistance[i] = dot(planes[i], gl_Position) + 1.2;
  gl_CullDistance[0] = 1;
  gl_CullDistance[1] = gl_InstanceIndex == 1 && gl_VertexIndex < 3 ? -1 : 1;
  colour = vec4(joints % 256) / 255;
  uv = position.xy * 1.5;
  fog = position.z;
  tag = cell + ivec2(gl_VertexIndex, -gl_InstanceIndex);
  screen = gl_Position.xy / gl_Position.w;
  normal = position.zxy;
}
