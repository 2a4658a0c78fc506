// One step of a particle. This is GLSL, and with GLM also C++.
struct Particle {
  vec4 position;  // With the age in w.
  vec4 velocity;
};

uint scramble(uint x) {
  x = x * 747796405u + 2891336453u;
  x = ((x >> ((x >> 28) + 4u)) ^ x) * 277803737u;
  return (x >> 22) ^ x;
}

Particle advanced(Particle particle, uint id, float seconds) {
  vec3 position = vec3(particle.position), velocity = vec3(particle.velocity);
  float age = particle.position.w + seconds;
  if (age > 0.9f) {
    float angle = float(scramble(id) >> 8) * (6.2831853f / 16777216.0f);
    return Particle(vec4(0.0f), vec4(cos(angle), 3.0f, sin(angle), 0.0f));
  }
  float distance_squared = dot(position, position) + 0.1f;
  velocity -= normalize(position) * (seconds / distance_squared);
  velocity *= exp(-0.5f * seconds * length(velocity));
  if (position.y < -0.8f) velocity.y = abs(velocity.y);
  return Particle(vec4(position + velocity * seconds, age), vec4(velocity, 0.0f));
}
