# The C interface: headers and libraries, laid out as in CANN's toolkit.
#
# Each library holds what CANN's of that name does. All link libpyascend_runtime, which has the
# state. libascendcl and libacl_rt, CANN's two names for the runtime, only forward to it.

generate(c_constants c_tables.h include/acl/acl_constants.h)
generate(c_operators opapi.c)
generate(c_runtime runtime.c)
file(GLOB runtime_headers src/capi/include/acl/*.h)
add_custom_command(OUTPUT ${generated}/runtime.c APPEND DEPENDS ${runtime_headers})

set(header_folders ${CMAKE_SOURCE_DIR}/src/capi/include/ ${generated}/include/)
install(DIRECTORY ${header_folders} DESTINATION pyascend/_toolkit/include)
install(DIRECTORY ${generated}/include/aclnnop/ DESTINATION pyascend/_toolkit/include/aclnnop/level2)

# add_toolkit_library(NAME BELOW SOURCE...) builds libNAME.so, which links the library BELOW.
function(add_toolkit_library name below)
  add_library(${name} SHARED ${ARGN})
  compile_without_python(${name})
  add_dependencies(${name} generate_c_constants generate_c_operators generate_c_runtime)
  target_include_directories(${name} PRIVATE ${header_folders})
  # The Cython definitions are compiled against the public declarations, and must match them.
  target_compile_options(${name} PRIVATE -O2 ${small_object_options})
  target_link_libraries(${name} PUBLIC ${below} PRIVATE Threads::Threads)
  # Handles outlive a dlclose. An RPATH, unlike a RUNPATH, comes before $LD_LIBRARY_PATH, which on
  # an Ascend host leads to CANN's libraries of the same names.
  target_link_options(${name} PRIVATE LINKER:--no-undefined,--gc-sections,-z,nodelete
    LINKER:--disable-new-dtags
    LINKER:-Bsymbolic,--version-script=${CMAKE_SOURCE_DIR}/src/capi/exports.map)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS ${name} DESTINATION ${library_folder})
endfunction()

transpile(ascendcl src/capi/ascendcl/*.pyx)
transpile(nnopbase src/capi/nnopbase/*.pyx)
add_toolkit_library(pyascend_runtime pyascend_core ${ascendcl_c})
add_dependencies(pyascend_runtime ascendcl_source)
target_link_options(pyascend_runtime PRIVATE ${generated}/runtime.ld)
add_toolkit_library(ascendcl pyascend_runtime ${generated}/runtime.c)
add_toolkit_library(acl_rt pyascend_runtime ${generated}/runtime.c)
add_toolkit_library(nnopbase pyascend_runtime ${nnopbase_c})
add_dependencies(nnopbase nnopbase_source)
add_toolkit_library(opapi nnopbase ${generated}/opapi.c)
add_toolkit_library(opapi_math nnopbase ${generated}/opapi.c)

# It has no functions. Some projects name it on their link line, and call nothing in it.
file(CONFIGURE OUTPUT ${generated}/empty.c CONTENT "typedef int nothing;\n")
add_toolkit_library(acl_op_compiler pyascend_runtime ${generated}/empty.c)
