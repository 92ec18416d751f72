cmake_minimum_required(VERSION 3.22)
project(trainrules VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A streaming rule engine for training jobs")

option(TRAINRULES_TESTS "Build the tests and benchmarks" ON)
option(TRAINRULES_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

find_program(CCACHE ccache)
if(CCACHE)
  # Without this, ccache stores nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
# Loading the shared Boost.Regex would load ICU too, which doubles the time to start.
option(Boost_USE_STATIC_LIBS "Link Boost statically" ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options regex)
find_package(Eigen3 CONFIG REQUIRED)
find_package(FastFloat CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
# For its headers alone: the library is loaded on first use.
pkg_check_modules(curl REQUIRED libcurl>=7.75)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
find_package(simdjson CONFIG REQUIRED)

# Never -ffast-math: it removes NaN tests and flushes denormals.
add_library(trainrules_options INTERFACE)
target_include_directories(trainrules_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(trainrules_options INTERFACE
  -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  # GCC 12 reports overlaps and overflows inside std::string that cannot happen.
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-array-bounds;-Wno-stringop-overflow>"
  $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>
  $<$<BOOL:${TRAINRULES_WERROR}>:-Werror>)

# One static library for each top folder. USES names the layers that it may call.
function(trainrules_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  # The CUPTI library is loaded into the trainer, and has a build of its own.
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$|/collectors/cupti/")
  list(TRANSFORM layer_USES PREPEND trainrules_)
  add_library(trainrules_${folder} STATIC ${sources})
  target_link_libraries(trainrules_${folder}
    PUBLIC $<BUILD_INTERFACE:trainrules_options> fmt::fmt ${layer_USES}
    PRIVATE ${layer_LIBRARIES})
  target_precompile_headers(trainrules_${folder} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
endfunction()

trainrules_layer(model)
trainrules_layer(net USES model LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(trainrules_net SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
trainrules_layer(readers USES model net
  LIBRARIES Boost::regex PkgConfig::highway PkgConfig::isal PkgConfig::sqlite simdjson::simdjson
            FastFloat::fast_float Threads::Threads)
target_include_directories(trainrules_readers SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
trainrules_layer(collectors USES readers LIBRARIES ${CMAKE_DL_LIBS} Threads::Threads)
trainrules_layer(engine USES model LIBRARIES Boost::regex Eigen3::Eigen)
# The rule engine's inner loops are worth vectorising.
set_source_files_properties(engine/language/operations.cc PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-trapping-math;-fno-math-errno" SKIP_PRECOMPILE_HEADERS ON)
trainrules_layer(outputs USES model net LIBRARIES Boost::headers PkgConfig::sqlite Threads::Threads)
target_include_directories(trainrules_outputs SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
trainrules_layer(cli USES readers collectors engine outputs
  LIBRARIES Boost::program_options PkgConfig::yaml simdjson::simdjson)
target_include_directories(trainrules_cli SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

include(cmake/embed.cmake)
trainrules_embed(trainrules_cli ${PROJECT_SOURCE_DIR}/rules)
include(cmake/schema.cmake)
include(cmake/embed_page.cmake)
trainrules_embed_page(trainrules_outputs)

add_executable(rules cli/main.cc)
target_link_libraries(rules PRIVATE trainrules_cli)

add_subdirectory(collectors/cupti)

if(TRAINRULES_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

include(cmake/install.cmake)
