#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "ray_payload.glsl"
layout(location = 0) rayPayloadInEXT Payload payload;
hitAttributeEXT vec2 attributes;

void main() {
  payload.hit = vec4(gl_HitTEXT, attributes, gl_PrimitiveID);
  payload.instance = vec4(gl_InstanceID, gl_InstanceCustomIndexEXT, gl_ObjectToWorldEXT[3].x, gl_WorldToObjectEXT[3].x);
  payload.object_origin = vec4(gl_ObjectRayOriginEXT, gl_HitKindEXT);
}
