#version 460
#extension GL_EXT_shader_atomic_float2 : require
layout(binding = 0) buffer Numbers { float numbers[]; };

void main() {
  atomicMin(numbers[0], numbers[4]);
  atomicMax(numbers[1], numbers[4]);
  atomicMin(numbers[2], numbers[5]);
  atomicMax(numbers[3], numbers[5]);
}
