#version 450
// An activation function with a bias.
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Biases { vec4 biases[]; };
layout(binding = 1) buffer Values { vec4 values[]; };
layout(push_constant) uniform Parameters { uint count; uint width; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= count) return;
  vec4 x = values[i] + biases[i % width];
  values[i] = 0.5 * x * (1.0 + tanh(0.7978846 * (x + 0.044715 * x * x * x)));
}
