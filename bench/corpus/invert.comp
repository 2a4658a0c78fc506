#version 450
// Inverses of 4x4 matrices.
layout(local_size_x = 64) in;

layout(binding = 0) buffer Matrices { mat4 matrices[]; };

void main() {
  matrices[gl_GlobalInvocationID.x] = inverse(matrices[gl_GlobalInvocationID.x]);
}
