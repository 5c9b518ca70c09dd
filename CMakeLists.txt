cmake_minimum_required(VERSION 3.18...4.0)
project(gugo_engine LANGUAGES CXX)

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
add_subdirectory(cpp)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE gugo)
install(TARGETS _core DESTINATION gugo_engine)
