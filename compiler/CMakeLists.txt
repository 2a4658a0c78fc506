tachylite_library(ir FOLDERS ir LINKS tachylite_base)
tachylite_library(compiler FOLDERS . analysis library passes passes/dxil probes spirv spirv/opencl
                  LINKS tachylite_ir tachylite_abi)
tachylite_library(evaluator FOLDERS evaluator LINKS tachylite_ir tachylite_abi)

find_path(SPIRV_GRAMMAR_DIR spirv.core.grammar.json PATH_SUFFIXES spirv/unified1 REQUIRED)
set(grammar_tables ${TACHYLITE_GENERATED_DIR}/compiler/spirv/grammar_tables.inc)
add_custom_command(
  OUTPUT ${grammar_tables}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/spirv/generate_grammar.py ${SPIRV_GRAMMAR_DIR} ${grammar_tables}
  DEPENDS spirv/generate_grammar.py ${SPIRV_GRAMMAR_DIR}/spirv.core.grammar.json
  COMMENT "Generating the SPIR-V tables")
target_sources(tachylite_compiler PRIVATE ${grammar_tables})
add_subdirectory(backends/dxil)
add_subdirectory(backends/host)
add_subdirectory(backends/machine)
add_subdirectory(backends/amd)
add_subdirectory(backends/libresoc)
add_subdirectory(backends/intel)
