#version 450
// Patches need nothing but their numbers.
void main() {}
