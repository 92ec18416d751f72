# The library that is injected into a trainer. It is a part of the project's build, and also builds
# alone, with only the CUDA toolkit's headers: cmake -S collectors/cupti -B build-cupti
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(trainrules_cupti LANGUAGES CXX)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(if_missing FATAL_ERROR)
else()
  set(if_missing STATUS)
endif()

option(TRAINRULES_CUPTI "Build libtrainrules_cupti.so if the CUDA toolkit is found" ON)
if(NOT TRAINRULES_CUPTI)
  return()
endif()

find_program(TRAINRULES_NVCC nvcc)
file(REAL_PATH "${TRAINRULES_NVCC}" nvcc)
cmake_path(SET nvcc_toolkit NORMALIZE "${nvcc}/../..")
set(toolkits ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} ${nvcc_toolkit} /usr/local/cuda)
set(folders include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
find_path(TRAINRULES_CUDA_INCLUDE cuda.h HINTS ${toolkits} PATH_SUFFIXES ${folders})
find_path(TRAINRULES_CUPTI_INCLUDE cupti_activity.h HINTS ${toolkits} PATH_SUFFIXES ${folders})
find_path(TRAINRULES_NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${toolkits} PATH_SUFFIXES ${folders})
if(NOT (TRAINRULES_CUDA_INCLUDE AND TRAINRULES_CUPTI_INCLUDE AND TRAINRULES_NVTX_INCLUDE))
  message(${if_missing} "libtrainrules_cupti.so needs the headers of CUDA, CUPTI and NVTX, which were "
                        "not found; set CUDA_HOME to the toolkit's folder")
  return()
endif()
# For the tests alone: the library loads whichever copy the trainer uses.
find_library(TRAINRULES_LIBCUPTI cupti HINTS ${toolkits}
  PATH_SUFFIXES lib64 lib extras/CUPTI/lib64 targets/${CMAKE_SYSTEM_PROCESSOR}-linux/lib)

find_package(Threads REQUIRED)
add_library(trainrules_cuda_headers INTERFACE)
target_include_directories(trainrules_cuda_headers SYSTEM INTERFACE
  ${TRAINRULES_CUDA_INCLUDE} ${TRAINRULES_CUPTI_INCLUDE} ${TRAINRULES_NVTX_INCLUDE})
target_link_libraries(trainrules_cuda_headers INTERFACE Threads::Threads ${CMAKE_DL_LIBS}
  $<TARGET_NAME_IF_EXISTS:trainrules_options>)

file(REAL_PATH ../.. root)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(trainrules_cupti MODULE ${sources}
  ${root}/model/device_work.cc ${root}/model/interval.cc ${root}/model/profile.cc
  ${root}/model/text.cc)
target_compile_features(trainrules_cupti PRIVATE cxx_std_20)
target_include_directories(trainrules_cupti PRIVATE ${root})
target_link_libraries(trainrules_cupti PRIVATE trainrules_cuda_headers)
# The trainer may have loaded an older C++ library, so this one is private. And nothing may unload
# code that CUPTI, NVTX and a thread still point to.
target_link_options(trainrules_cupti PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,nodelete,-z,defs)
set_target_properties(trainrules_cupti PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS trainrules_cupti LIBRARY DESTINATION lib/trainrules)
if(TARGET rules)
  add_dependencies(rules trainrules_cupti)
endif()
