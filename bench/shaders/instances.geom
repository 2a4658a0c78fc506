#version 450
// Passes triangles on, so that the row shows what the stage itself costs.
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec3 positions[];
layout(location = 1) in vec3 normals[];
layout(location = 2) in vec3 albedos[];
layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec3 albedo;

void main() {
  for (int i = 0; i < 3; ++i) {
    world_position = positions[i];
    world_normal = normals[i];
    albedo = albedos[i];
    gl_Position = gl_in[i].gl_Position;
    EmitVertex();
  }
}
