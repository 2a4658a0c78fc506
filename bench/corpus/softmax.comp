#version 450
// The softmax of a row, by one workgroup.
layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Logits { float logits[]; };
layout(binding = 1) writeonly buffer Weights { float weights[]; };
layout(push_constant) uniform Parameters { uint columns; };

shared float partial[128];

void main() {
  uint lane = gl_LocalInvocationID.x, row = gl_WorkGroupID.x * columns;
  float top = -1e30;
  for (uint i = lane; i < columns; i += 128) top = max(top, logits[row + i]);
  partial[lane] = top;
  barrier();
  for (uint step = 64; step > 0; step >>= 1) {
    if (lane < step) partial[lane] = max(partial[lane], partial[lane + step]);
    barrier();
  }
  top = partial[0];
  barrier();
  float sum = 0.0;
  for (uint i = lane; i < columns; i += 128) sum += exp(logits[row + i] - top);
  partial[lane] = sum;
  barrier();
  for (uint step = 64; step > 0; step >>= 1) {
    if (lane < step) partial[lane] += partial[lane + step];
    barrier();
  }
  for (uint i = lane; i < columns; i += 128) weights[row + i] = exp(logits[row + i] - top) / partial[0];
}
