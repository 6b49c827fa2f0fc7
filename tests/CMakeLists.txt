find_package(GTest REQUIRED)

add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PUBLIC GTest::gmock)
target_compile_definitions(test_main
  PRIVATE GPU_SWEEP_CHECKOUT="${PROJECT_SOURCE_DIR}"
          GPU_SWEEP_TEST_CACHE="${PROJECT_BINARY_DIR}/kernel-cache"
  INTERFACE GPU_SWEEP_SOURCE_DIR=".")

# GCC 12 wrongly warns of overlap in "text" + std::string.
target_compile_options(test_main INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# The program test_NAME from the sources in tests/NAME, linked to that stage and any others given.
function(gpu_sweep_test name)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${name}/*.cpp)
  set(stages ${name} ${ARGN})
  list(TRANSFORM stages PREPEND gpu_sweep_)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ${stages} test_main)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

foreach(stage spec model plan engine analysis api)
  gpu_sweep_test(${stage})
endforeach()
gpu_sweep_test(theory spec)
gpu_sweep_test(report api)

add_subdirectory(cli)
if(GPU_SWEEP_FUZZ)
  add_subdirectory(fuzz)
endif()
