add_library(trainrules_fuzz_targets STATIC targets.cc)
target_compile_options(trainrules_fuzz_targets PRIVATE -O0)
target_link_libraries(trainrules_fuzz_targets PUBLIC trainrules_test_support)
target_link_libraries(trainrules_tests PRIVATE trainrules_fuzz_targets)

# It links only with Clang. See README.md.
add_executable(trainrules_fuzz EXCLUDE_FROM_ALL libfuzzer_entry.cc)
target_link_libraries(trainrules_fuzz PRIVATE trainrules_fuzz_targets)
target_link_options(trainrules_fuzz PRIVATE -fsanitize=fuzzer)
