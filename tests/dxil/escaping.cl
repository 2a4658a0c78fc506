kernel void from_integer(ulong address) { *(global int*)address = 1; }

typedef struct {
  global int* target;
} Link;

kernel void from_memory(global const Link* links) { *links[get_global_id(0)].target = 1; }
