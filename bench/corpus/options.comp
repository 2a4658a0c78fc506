#version 450
// Prices of European options.
layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Contracts { vec4 contracts[]; };
layout(binding = 1) writeonly buffer Prices { vec2 prices[]; };
layout(push_constant) uniform Parameters { float rate; };

float normal(float x) {
  float k = 1.0 / (1.0 + 0.2316419 * abs(x));
  float tail = 0.3989423 * exp(-0.5 * x * x) * k *
               (0.3193815 + k * (-0.3565638 + k * (1.781478 + k * (-1.821256 + k * 1.330274))));
  return x > 0.0 ? 1.0 - tail : tail;
}

void main() {
  vec4 c = contracts[gl_GlobalInvocationID.x];
  float spread = c.w * sqrt(c.z), d = (log(c.x / c.y) + (rate + 0.5 * c.w * c.w) * c.z) / spread;
  float strike = c.y * exp(-rate * c.z), call = c.x * normal(d) - strike * normal(d - spread);
  prices[gl_GlobalInvocationID.x] = vec2(call, call - c.x + strike);
}
