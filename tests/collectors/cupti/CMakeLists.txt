# The programs that cupti_test.cc runs. Without them, it skips its tests.
if(NOT TARGET trainrules_cupti OR NOT TRAINRULES_LIBCUPTI)
  return()
endif()

add_library(fake_gpu SHARED fake_gpu.cc)
add_executable(cupti_trainer trainer.cc)
add_executable(cupti_driverless_trainer driverless_trainer.cc)
foreach(target fake_gpu cupti_trainer cupti_driverless_trainer)
  target_link_libraries(${target} PRIVATE trainrules_cuda_headers)
  target_compile_definitions(${target} PRIVATE REAL_LIBCUPTI="${TRAINRULES_LIBCUPTI}")
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-cupti
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-cupti)
  add_dependencies(trainrules_tests ${target})
endforeach()
target_link_libraries(cupti_trainer PRIVATE fake_gpu)
# It must be found in the process under the driver's name, and before any real driver.
set_target_properties(fake_gpu PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_link_options(cupti_trainer PRIVATE LINKER:--disable-new-dtags)
