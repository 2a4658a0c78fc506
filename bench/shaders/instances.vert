#version 450
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec3 albedo;

struct Instance { mat4 model; vec4 color; };
layout(binding = 0) uniform Camera { mat4 view_projection; vec3 eye; };
layout(binding = 1) readonly buffer Instances { Instance instances[]; };

void main() {
  mat4 model = instances[gl_InstanceIndex].model;
  vec4 world = model * vec4(position, 1.0);
  world_position = world.xyz;
  world_normal = mat3(model) * normal;
  albedo = instances[gl_InstanceIndex].color.rgb;
  gl_Position = view_projection * world;
}
