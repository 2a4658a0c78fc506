#version 450
// Microfacet lighting of a geometry buffer.
layout(local_size_x = 64) in;

struct Light { vec4 position; vec4 colour; };
layout(binding = 0) readonly buffer Surfaces { vec4 surfaces[]; };
layout(binding = 1) readonly buffer Lights { Light lights[]; };
layout(binding = 2) writeonly buffer Colours { vec4 colours[]; };
layout(push_constant) uniform Parameters { vec3 eye; uint light_count; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  vec4 place = surfaces[3 * i], normal = surfaces[3 * i + 1], albedo = surfaces[3 * i + 2];
  vec3 n = normalize(normal.xyz), v = normalize(eye - place.xyz), f0 = mix(vec3(0.04), albedo.rgb, albedo.a);
  float a2 = normal.w * normal.w, nv = max(dot(n, v), 1e-4);
  vec3 total = vec3(0.0);
  for (uint light = 0; light < light_count; ++light) {
    vec3 to_light = lights[light].position.xyz - place.xyz, l = normalize(to_light), h = normalize(l + v);
    float nl = dot(n, l);
    if (nl <= 0.0) continue;
    float nh = clamp(dot(n, h), 0.0, 1.0), d = nh * nh * (a2 - 1.0) + 1.0;
    float visible = 0.5 / (nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2));
    vec3 f = f0 + (1.0 - f0) * pow(1.0 - clamp(dot(v, h), 0.0, 1.0), 5.0);
    total += (albedo.rgb * (1.0 - f) + f * a2 / (d * d) * visible) * lights[light].colour.rgb * nl /
             dot(to_light, to_light);
  }
  colours[i] = vec4(total, 1.0);
}
