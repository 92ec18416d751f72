# Compiles the schema of configs into the binary, as cli/generate/schema.h declares it.
set(schema_file ${PROJECT_SOURCE_DIR}/cli/config/schema.yaml)
file(READ ${schema_file} schema)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_file})
file(CONFIGURE OUTPUT generated/schema_source.cc @ONLY CONTENT [[
#include "cli/generate/schema.h"

std::string_view trainrules::SchemaSource() { return R"yaml(@schema@)yaml"; }
]])
target_sources(trainrules_cli PRIVATE ${PROJECT_BINARY_DIR}/generated/schema_source.cc)
