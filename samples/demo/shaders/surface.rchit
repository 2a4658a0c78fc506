#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_tracing : require
#include "scene.glsl"

layout(location = 0) rayPayloadInEXT Surface surface;
hitAttributeEXT vec2 weights;

void main() {
  Part part = parts[gl_InstanceID];
  uvec3 corners = corners_of(part.first_index, gl_PrimitiveID);
  vec4 first = blend(corners, weights);
  vec4 second = blend(corners + 1, weights);
  vec2 uv = second.zw * part.uv_scale;

  vec3 base = vertices[corners.x].xyz;
  vec3 across = cross(vertices[corners.y].xyz - base, vertices[corners.z].xyz - base);
  vec3 smooth_normal = vec3(first.w, second.xy);
  vec3 flat_normal = normalize(across * mat3(gl_WorldToObjectEXT));
  vec3 normal = smooth_normal == vec3(0.0) ? flat_normal : normalize(smooth_normal * mat3(gl_WorldToObjectEXT));
  if (part.ripple_layer >= 0) {
    vec2 slope = texel(uv, part.ripple_layer).gb - 0.5;
    normal = normalize(normal + 0.22 * vec3(slope.x, 0.0, slope.y));
  }
  float side = dot(flat_normal, gl_WorldRayDirectionEXT) < 0.0 ? 1.0 : -1.0;
  flat_normal *= side;
  if (dot(normal, flat_normal) < 0.0) normal = -normal;

  surface = Surface(gl_HitTEXT, dot(normal, gl_WorldRayDirectionEXT) < 0.0 ? normal : flat_normal, flat_normal,
                    part.color.rgb, part.emission, part.roughness, part.metalness, side * part.transmission);
  if (part.color_layer >= 0) surface.color *= texel(uv, part.color_layer).rgb;
  if (part.emission_layer >= 0) surface.emission *= texel(uv, part.emission_layer).rgb;
  if (part.finish_layer >= 0) {
    vec4 finish = texel(uv, part.finish_layer);
    surface.roughness *= finish.g;
    surface.metalness *= finish.b;
  }
}
