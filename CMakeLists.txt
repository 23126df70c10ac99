cmake_minimum_required(VERSION 3.21)
project(pyascend LANGUAGES C)

set(PYASCEND_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(Threads REQUIRED)
find_program(CYTHON cython REQUIRED)
include(CheckCCompilerFlag)
include(CheckIPOSupported)

set(generated ${CMAKE_BINARY_DIR}/generated)
set(library_folder pyascend/_toolkit/lib64)

include_directories(src ${generated})
add_compile_options(-fno-strict-aliasing -fno-plt)
add_compile_definitions(NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION CYTHON_CLINE_IN_TRACEBACK=0)
if(PYASCEND_SANITIZE)
  add_compile_options(-fsanitize=${PYASCEND_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${PYASCEND_SANITIZE})
endif()

# ---- What src/codegen makes of the rule tables ----

file(GLOB rule_tables CONFIGURE_DEPENDS pyascend/_rules/*.py)

# generate(SCRIPT FILE [OTHER...]) runs src/codegen/SCRIPT.py, as the target generate_SCRIPT.
function(generate script file)
  list(TRANSFORM ARGN PREPEND ${generated}/ OUTPUT_VARIABLE others)
  add_custom_command(OUTPUT ${generated}/${file} ${others}
    COMMAND Python::Interpreter -B ${CMAKE_SOURCE_DIR}/src/codegen/${script}.py ${generated}/${file}
    DEPENDS src/codegen/${script}.py src/codegen/tables.py ${rule_tables})
  add_custom_target(generate_${script} DEPENDS ${generated}/${file})
endfunction()

file(MAKE_DIRECTORY ${generated}/pyascend)
generate(codes codes.h)
generate(loops listed_vector_loops.pxi listed_one_pass_loops.pxi listed_reduction_loops.pxi
  listed_fill_loops.pxi)
generate(rule_table rule_table.h)
generate(functions functions.pxi)
generate(ascendc_rules ascendc_rules.h)

# Stubs for the functions and constants that have no source of their own.
set(stubs ${generated}/stubs)
file(MAKE_DIRECTORY ${stubs}/_bindings ${stubs}/acl ${stubs}/aclnn)
add_custom_target(generate_stubs ALL
  COMMAND Python::Interpreter -B ${CMAKE_SOURCE_DIR}/src/codegen/function_stubs.py ${stubs}
  COMMAND Python::Interpreter -B ${CMAKE_SOURCE_DIR}/src/codegen/acl_stubs.py ${stubs})
install(DIRECTORY ${stubs}/ DESTINATION pyascend)

# ---- Cython ----

# Cython names a module, and finds its .pxd, by the folders above it that have an __init__.pxd.
# src/python is imported as pyascend._bindings, so it is reached through a link of that name.
file(TOUCH ${generated}/pyascend/__init__.pxd)
file(CREATE_LINK ${CMAKE_SOURCE_DIR}/src/python ${generated}/pyascend/_bindings SYMBOLIC)

file(GLOB_RECURSE cython_headers CONFIGURE_DEPENDS src/*.pxd src/*.pxi)

# transpile(NAME PATTERN [DEPENDS FILE...]) is the target NAME_source, and sets NAME_c to the C files
# that it makes. One Cython process takes all the sources that match, since most of a small
# module's time would go to starting it.
function(transpile name pattern)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" DEPENDS)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  set(folder ${CMAKE_BINARY_DIR}/c/${name})
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM sources REPLACE ".*/(.*)\\.pyx$" "${folder}/\\1.c" OUTPUT_VARIABLE c_files)
  add_custom_command(OUTPUT ${c_files}
    COMMAND ${CYTHON} -3 --force -I ${CMAKE_SOURCE_DIR}/src -I ${generated} -o ${folder}
      -X cdivision=True,auto_pickle=False,autotestdict=False ${sources}
    DEPENDS ${sources} ${cython_headers} ${generated}/codes.h ${generated}/ascendc_rules.h
      ${arg_DEPENDS})
  add_custom_target(${name}_source DEPENDS ${c_files})
  add_dependencies(${name}_source generate_codes generate_ascendc_rules)
  set(${name}_c ${c_files} PARENT_SCOPE)
endfunction()

# For Cython that runs without Python. A module's start-up function becomes static, so that the
# compiler drops it, and with it every use of libpython.
function(compile_without_python target)
  target_include_directories(${target} PRIVATE ${Python_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE "-DPyMODINIT_FUNC=static PyObject*"
    -fno-semantic-interposition -ffunction-sections -fdata-sections)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_dependencies(${target} generate_codes)
endfunction()

# ---- Kernels: the same Cython sources, compiled once for each instruction set ----

set(kernel_files kernels vector_loops one_pass_loops reduction_loops fill_loops filter_kernels)
foreach(name ${kernel_files})
  transpile(${name} src/kernels/${name}.pyx DEPENDS ${generated}/listed_vector_loops.pxi)
  add_dependencies(${name}_source generate_loops)
endforeach()
# GCC would load all that a block needs before it uses any, and run out of registers.
set_source_files_properties(${one_pass_loops_c} PROPERTIES
  COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-fno-tree-ter>)
check_c_compiler_flag(-fno-version-loops-for-strides HAS_LOOP_VERSIONING)

# add_kernels(ISA [FLAG...]) gives each file's one public function a name of its own.
function(add_kernels isa)
  add_library(${isa} OBJECT)
  foreach(name ${kernel_files})
    target_sources(${isa} PRIVATE ${${name}_c})
    add_dependencies(${isa} ${name}_source)
    target_compile_definitions(${isa} PRIVATE
      __pyx_module_is_main_kernels__${name}=is_main_${name}_${isa})
  endforeach()
  compile_without_python(${isa})
  target_include_directories(${isa} PRIVATE src/kernels)
  # Trapping math would keep float comparisons from vectorising; no result depends on it.
  target_compile_options(${isa} PRIVATE ${ARGN} -fno-trapping-math -ffp-contract=off
    $<$<BOOL:${HAS_LOOP_VERSIONING}>:-fno-version-loops-for-strides>)
  if(PYASCEND_SANITIZE)  # instrumenting every specialised loop would take many minutes
    target_compile_options(${isa} PRIVATE -O1)
  else()
    target_compile_options(${isa} PRIVATE "-DCYTHON_INLINE=inline __attribute__((always_inline))")
  endif()
  target_compile_definitions(${isa} PRIVATE register_kernels=register_${isa}_kernels
    add_vector_loops=add_${isa}_vector_loops add_one_pass_loops=add_${isa}_one_pass_loops
    add_reduction_loops=add_${isa}_reduction_loops add_fill_loops=add_${isa}_fill_loops
    add_filter_kernels=add_${isa}_filter_kernels)
  target_link_libraries(pyascend_core PRIVATE ${isa})
endfunction()

# ---- The core: a shared library that needs only libc, which --no-undefined holds it to ----

add_library(pyascend_core SHARED)
compile_without_python(pyascend_core)
add_dependencies(pyascend_core generate_rule_table)
foreach(folder call plan run filter ascendc)
  transpile(${folder} src/core/${folder}/*.pyx)
  target_sources(pyascend_core PRIVATE ${${folder}_c})
  add_dependencies(pyascend_core ${folder}_source)
endforeach()
# A small call passes through a dozen of its modules, and is much quicker if they are inlined.
check_ipo_supported(RESULT has_lto)
if(has_lto AND NOT PYASCEND_SANITIZE)
  set_target_properties(pyascend_core PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()
target_link_libraries(pyascend_core PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
# Its threads never end, so it must not be unloaded.
target_link_options(pyascend_core PRIVATE LINKER:--no-undefined,--gc-sections,-z,nodelete
  LINKER:-Bsymbolic,--version-script=${CMAKE_SOURCE_DIR}/src/core/exports.map)
install(TARGETS pyascend_core DESTINATION ${library_folder})

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # GCC's scheduler would load cache lines out of order, which misleads the CPU's prefetcher.
  set(in_order $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns2>)
  # src/machine.h tests for exactly these features.
  add_kernels(avx2 -mavx2 -mf16c ${in_order})
  add_kernels(avx512 -mavx2 -mf16c -mavx512f -mavx512bw -mavx512dq -mavx512vl
    -mprefer-vector-width=512 ${in_order})
  # These loops are built on shuffles of 32 bytes, so they keep to that width under AVX-512 too.
  # They still gain its conversions of 64-bit integers, and twice the registers.
  set_property(SOURCE ${one_pass_loops_c} ${reduction_loops_c} APPEND PROPERTY
    COMPILE_OPTIONS -DNARROW_VECTORS -mprefer-vector-width=256)
endif()

# GCC would clear each small object with `rep stos`, which takes longer to start than memset to run.
check_c_compiler_flag(-mstringop-strategy=libcall HAS_STRINGOP)
set(small_object_options $<$<BOOL:${HAS_STRINGOP}>:-mstringop-strategy=libcall>)
# The core's own loops are over a few axes and operands, so vectorising them only adds to their cost.
target_compile_options(pyascend_core PRIVATE -fno-tree-vectorize ${small_object_options})

# ---- The bindings: one extension module for each file ----

transpile(bindings ${generated}/pyascend/_bindings/*.pyx DEPENDS ${generated}/functions.pxi)
add_dependencies(bindings_source generate_functions)
foreach(c_file ${bindings_c})
  cmake_path(GET c_file STEM name)
  python_add_library(${name} MODULE ${c_file} WITH_SOABI)
  add_dependencies(${name} bindings_source generate_rule_table)
  target_compile_options(${name} PRIVATE -O2 -fvisibility=hidden ${small_object_options})
  if(PYASCEND_SANITIZE)  # a third of the time to compile, and little of a test's time is spent here
    target_compile_options(${name} PRIVATE -O0)
  endif()
  target_link_libraries(${name} PRIVATE Python::NumPy pyascend_core)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/../../${library_folder})
  install(TARGETS ${name} DESTINATION pyascend/_bindings)
endforeach()

# The files on the path of a small call rely on their inline functions being inlined.
foreach(name bindings/functions call/scalar run/contiguous)
  set_property(SOURCE ${CMAKE_BINARY_DIR}/c/${name}.c APPEND PROPERTY
    COMPILE_OPTIONS "-DCYTHON_INLINE=inline __attribute__((always_inline))")
endforeach()

# ---- The C interface ----

include(src/capi/toolkit.cmake)

# ---- A record of what was built, from which a checkout can tell that its build is stale ----

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}
  src/*.p?? src/*.py src/*.h pyascend/_rules/*.py)
list(FILTER sources EXCLUDE REGEX __pycache__)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(record "${SKBUILD_PROJECT_VERSION_FULL}\n")
foreach(source ${sources})
  file(SHA256 ${CMAKE_SOURCE_DIR}/${source} digest)
  string(APPEND record "${digest} ${source}\n")
endforeach()
file(WRITE ${CMAKE_BINARY_DIR}/build.txt "${record}")
install(FILES ${CMAKE_BINARY_DIR}/build.txt DESTINATION pyascend/_bindings)

# ---- What lets `pyascend audit` follow a Python that ignores PYTHONPATH ----

install(FILES pyascend/_cli/startup/pyascend.pth DESTINATION .)
