cmake_minimum_required(VERSION 3.14)
project(sample LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 11)

set(toolkit $ENV{ASCEND_HOME_PATH})
add_executable(sample inplace_lt_tensor.cpp)
target_include_directories(sample PRIVATE ${toolkit}/include ${toolkit}/include/aclnn)
target_link_directories(sample PRIVATE ${toolkit}/lib64)
target_link_libraries(sample PRIVATE ascendcl nnopbase opapi_math)
