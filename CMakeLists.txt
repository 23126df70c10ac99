cmake_minimum_required(VERSION 3.21)
project(pyascend LANGUAGES C)

set(PYASCEND_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(Threads REQUIRED)
find_package(Cython MODULE REQUIRED)
include(UseCython)
include(CheckCCompilerFlag)

# src/kernels is imported as pyascend._kernels and src/engine as pyascend._engine.
# Cython finds a module's .pxd by that name, so give it a tree that is spelled that way.
set(pxd_root ${CMAKE_BINARY_DIR}/pxd)
file(MAKE_DIRECTORY ${pxd_root}/pyascend)
foreach(folder kernels engine)
  file(CREATE_LINK ${CMAKE_SOURCE_DIR}/src/${folder} ${pxd_root}/pyascend/_${folder} SYMBOLIC)
endforeach()

add_compile_options(-fno-strict-aliasing -fvisibility=hidden)
add_compile_definitions(NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION CYTHON_CLINE_IN_TRACEBACK=0)
if(PYASCEND_SANITIZE)
  add_compile_options(-fsanitize=${PYASCEND_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${PYASCEND_SANITIZE})
endif()

function(transpile folder name)
  cython_transpile(src/${folder}/${name}.pyx LANGUAGE C OUTPUT ${CMAKE_BINARY_DIR}/${name}.c
    CYTHON_ARGS -3 -I ${pxd_root} --module-name pyascend._${folder}.${name}
      -X cdivision=True,auto_pickle=False,autotestdict=False)
endfunction()

function(add_extension folder name c_name)
  python_add_library(${name} MODULE ${CMAKE_BINARY_DIR}/${c_name}.c WITH_SOABI)
  target_include_directories(${name} PRIVATE src/${folder})
  install(TARGETS ${name} DESTINATION pyascend/_${folder})
endfunction()

# ---- Kernels: one Cython source, compiled once for each ISA level ----

transpile(kernels table)
add_extension(kernels table table)

transpile(kernels kernels)
add_custom_target(kernels_source DEPENDS ${CMAKE_BINARY_DIR}/kernels.c)
check_c_compiler_flag(-fno-version-loops-for-strides HAS_LOOP_VERSIONING)

function(add_kernels level)
  add_extension(kernels ${level} kernels)
  add_dependencies(${level} kernels_source)
  # Trapping math would keep float comparisons from vectorising; no result depends on it.
  target_compile_options(${level} PRIVATE ${ARGN} -fno-trapping-math -ffp-contract=off
    $<$<BOOL:${HAS_LOOP_VERSIONING}>:-fno-version-loops-for-strides>)
  if(PYASCEND_SANITIZE)  # instrumenting every specialised loop would take many minutes
    target_compile_options(${level} PRIVATE -O1)
  else()
    target_compile_options(${level} PRIVATE "-DCYTHON_INLINE=inline __attribute__((always_inline))")
  endif()
  target_compile_definitions(${level} PRIVATE PyInit_kernels=PyInit_${level})
endfunction()

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # src/engine/machine.h tests for exactly these features.
  add_kernels(avx2 -mavx2 -mf16c)
  add_kernels(avx512 -mavx2 -mf16c -mavx512f -mavx512bw -mavx512dq -mavx512vl
    -mprefer-vector-width=512)
endif()

# ---- Engine: baseline code only ----

# GCC would clear each small object with `rep stos`, which takes longer to start than memset to run.
check_c_compiler_flag(-mstringop-strategy=libcall HAS_STRINGOP)
file(GLOB engine_sources CONFIGURE_DEPENDS src/engine/*.pyx)
foreach(source ${engine_sources})
  cmake_path(GET source STEM name)
  transpile(engine ${name})
  add_extension(engine ${name} ${name})
  target_compile_options(${name} PRIVATE $<$<BOOL:${HAS_STRINGOP}>:-mstringop-strategy=libcall>)
  if(NOT name MATCHES "^(axes|box|flat|plan|row|run|stage|tiling)$")  # these run for every call or tile
    target_compile_options(${name} PRIVATE -O2)
  endif()
  target_link_libraries(${name} PRIVATE Python::NumPy Threads::Threads)
endforeach()

# ---- A record of what was built, from which a checkout can tell that its build is stale ----

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR} src/*.p?? src/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(record "${SKBUILD_PROJECT_VERSION_FULL}\n")
foreach(source ${sources})
  file(SHA256 ${CMAKE_SOURCE_DIR}/${source} digest)
  string(APPEND record "${digest} ${source}\n")
endforeach()
file(WRITE ${CMAKE_BINARY_DIR}/build.txt "${record}")
install(FILES ${CMAKE_BINARY_DIR}/build.txt DESTINATION pyascend/_engine)
