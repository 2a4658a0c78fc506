#version 450
// Blends four joints for each vertex.
layout(local_size_x = 64) in;

struct Vertex { vec4 position; vec4 normal; vec4 weights; uvec4 joints; };
layout(binding = 0) readonly buffer Vertices { Vertex vertices[]; };
layout(binding = 1) readonly buffer Poses { mat4 poses[]; };
layout(binding = 2) writeonly buffer Skinned { vec4 skinned[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  Vertex v = vertices[i];
  mat4 pose = v.weights.x * poses[v.joints.x] + v.weights.y * poses[v.joints.y] + v.weights.z * poses[v.joints.z] +
              v.weights.w * poses[v.joints.w];
  skinned[2 * i] = pose * vec4(v.position.xyz, 1.0);
  skinned[2 * i + 1] = vec4(normalize(mat3(pose) * v.normal.xyz), 0.0);
}
