cmake_minimum_required(VERSION 3.22)
project(judge_losses LANGUAGES CXX)

find_package(trainrules 0.1 REQUIRED)
add_executable(judge_losses judge_losses.cc)
target_link_libraries(judge_losses PRIVATE trainrules::trainrules)
