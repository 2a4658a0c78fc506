// OpenCL's work-item functions on the hidden arguments of code-object version 5. Those of libclc expect another layout.
#define TL_HIDDEN(type, offset) ((constant type*)((constant char*)__builtin_amdgcn_implicitarg_ptr() + (offset)))
#define TL_AXES(name, axis) ((axis) == 0 ? name##_x() : (axis) == 1 ? name##_y() : (axis) == 2 ? name##_z() : 0)

#define get_work_dim() ((uint) * TL_HIDDEN(ushort, 64))
#define get_num_groups(axis) ((size_t)((axis) < 3 ? TL_HIDDEN(uint, 0)[axis] : 1))
#define get_local_size(axis) ((size_t)((axis) < 3 ? TL_HIDDEN(ushort, 12)[axis] : 1))
#define get_global_offset(axis) ((size_t)((axis) < 3 ? TL_HIDDEN(ulong, 40)[axis] : 0))
#define get_local_id(axis) ((size_t)TL_AXES(__builtin_amdgcn_workitem_id, axis))
#define get_group_id(axis) ((size_t)TL_AXES(__builtin_amdgcn_workgroup_id, axis))
#define get_global_id(axis) (get_global_offset(axis) + get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
