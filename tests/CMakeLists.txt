find_package(GTest CONFIG REQUIRED)
find_package(Protobuf REQUIRED)

# Writers of the formats, which the benchmark uses too.
file(GLOB protos CONFIGURE_DEPENDS support/*.proto)
add_library(trainrules_test_protos STATIC ${protos})
protobuf_generate(TARGET trainrules_test_protos)
target_include_directories(trainrules_test_protos SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(trainrules_test_protos PUBLIC protobuf::libprotobuf-lite)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(trainrules_test_support STATIC ${support})
target_link_libraries(trainrules_test_support
  PUBLIC trainrules_cli trainrules_test_protos PRIVATE simdjson::simdjson PkgConfig::isal)
target_precompile_headers(trainrules_test_support PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
set_source_files_properties(support/harness.cc PROPERTIES
  COMPILE_DEFINITIONS TRAINRULES_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cc)
add_executable(trainrules_tests ${tests})
# Optimising the test bodies would double the time to build them.
target_compile_options(trainrules_tests PRIVATE -O0)
target_precompile_headers(trainrules_tests
  PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h <gmock/gmock.h>)
target_link_libraries(trainrules_tests
  PRIVATE trainrules_test_support GTest::gmock_main PkgConfig::highway PkgConfig::isal
          PkgConfig::sqlite)
add_dependencies(trainrules_tests rules)
add_test(NAME trainrules COMMAND trainrules_tests)
add_subdirectory(collectors/cupti)
add_subdirectory(fuzz)

add_library(trainrules_nvml_double SHARED collectors/nvml_double.cc)
set_target_properties(trainrules_nvml_double PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nvml)
add_dependencies(trainrules_tests trainrules_nvml_double)
