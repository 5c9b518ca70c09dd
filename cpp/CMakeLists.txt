cmake_minimum_required(VERSION 3.18...4.0)
project(gugo LANGUAGES CXX)

option(GUGO_TESTS "Build the C++ tests (needs doctest)" OFF)
set(GUGO_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

find_package(Threads REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cpp/(tests|build[^/]*)/")
add_library(gugo STATIC ${sources})
target_compile_features(gugo PUBLIC cxx_std_20)
target_include_directories(gugo PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gugo PUBLIC Threads::Threads)
set_target_properties(gugo PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
if(NOT MSVC)
  # A fused multiply-add rounds differently, and results must not depend on the processor.
  target_compile_options(gugo PUBLIC -ffp-contract=off -Wno-psabi PRIVATE -Wall -Wextra)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  # Users compile this as they install it. The kernels are unrolled and vectorised by hand, so -O3
  # and these passes add a half to the compiler's time, and a few percent to the engine's speed.
  target_compile_options(gugo PUBLIC -O2 -ftree-loop-vectorize -fno-tree-slp-vectorize -fno-gcse
                         -fno-schedule-insns2 -fno-rerun-cse-after-loop -fno-partial-inlining)
endif()
if(GUGO_SANITIZE)
  target_compile_options(gugo PUBLIC -fsanitize=${GUGO_SANITIZE} -fno-sanitize-recover=all -g1)
  target_compile_definitions(gugo PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(gugo PUBLIC -fsanitize=${GUGO_SANITIZE})
endif()

if(GUGO_TESTS)
  find_package(doctest REQUIRED)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
  add_executable(gugo_tests ${test_sources})
  target_link_libraries(gugo_tests PRIVATE gugo doctest::doctest)
  set_target_properties(gugo_tests PROPERTIES UNITY_BUILD OFF)  # One of them defines main.
  enable_testing()
  add_test(NAME gugo_tests COMMAND gugo_tests)
endif()
