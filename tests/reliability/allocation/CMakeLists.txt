tachylite_test(allocation LINKS tachylite_scenes ENVIRONMENT ${environment})
# The driver must find this program's malloc.
set_target_properties(allocation_test PROPERTIES ENABLE_EXPORTS ON)
