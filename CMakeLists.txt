cmake_minimum_required(VERSION 3.25...4.0)
project(fnnfast LANGUAGES CXX)

if(MSVC)
  message(FATAL_ERROR
    "fnnfast cannot be built with MSVC: its kernels use the vector extensions of GCC and Clang. "
    "On Windows, install it inside WSL 2.")
endif()

set(FNNFAST_CUDA AUTO CACHE STRING "Build the CUDA kernels: AUTO (if nvcc works), ON or OFF")
if(FNNFAST_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  set(with_cuda ${CMAKE_CUDA_COMPILER})
else()
  set(with_cuda ${FNNFAST_CUDA})
endif()
if(with_cuda)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES all-major)
  endif()
  enable_language(CUDA)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
include_directories(csrc)
# The back ends must agree to the bit, whatever flags the user adds: a fused multiply-add rounds
# differently, and ties at distance zero rely on denormals.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math;-ffp-contract=off;-Wall;-Wno-psabi;-Wno-unknown-pragmas>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;-ftz=false;-prec-div=true;-prec-sqrt=true;--threads=0>")

# Each folder's kernel.cpp is compiled once for each instruction set, and the rest once.
file(GLOB kernel_sources CONFIGURE_DEPENDS csrc/*/kernel.cpp)
file(GLOB host_sources CONFIGURE_DEPENDS csrc/*/*.cpp)
file(GLOB cuda_sources CONFIGURE_DEPENDS csrc/cuda/*.cu)
list(REMOVE_ITEM host_sources ${kernel_sources})

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
# NO_EXTRAS: link-time optimisation would mix the instruction sets.
pybind11_add_module(_fnnfast NO_EXTRAS csrc/module.cpp ${host_sources})

function(add_instruction_set name)
  add_library(${name} OBJECT ${kernel_sources})
  target_compile_definitions(${name} PRIVATE FNN_KERNELS=${name}_kernels)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_libraries(_fnnfast PRIVATE ${name})
endfunction()

add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 -mavx2 -mfma -mbmi -mpopcnt)
  add_instruction_set(avx512 -mavx512f -mavx512dq)
  target_compile_definitions(_fnnfast PRIVATE FNN_X86_KERNELS)
endif()

# On macOS a second OpenMP runtime beside torch's aborts the process.
if(NOT APPLE)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(_fnnfast PRIVATE OpenMP::OpenMP_CXX)
  endif()
endif()

if(with_cuda)
  target_sources(_fnnfast PRIVATE ${cuda_sources})
  target_compile_definitions(_fnnfast PRIVATE FNN_CUDA_VERSION="${CMAKE_CUDA_COMPILER_VERSION}")
  set_target_properties(_fnnfast PROPERTIES CUDA_RUNTIME_LIBRARY Static)
endif()

install(TARGETS _fnnfast LIBRARY DESTINATION .)
install(FILES csrc/_fnnfast.pyi DESTINATION .)
