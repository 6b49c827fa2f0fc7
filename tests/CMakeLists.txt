find_package(GTest REQUIRED)

# One program for each folder, linked to the stage of the same name.
foreach(stage spec model theory plan engine analysis report api)
  file(GLOB sources CONFIGURE_DEPENDS ${stage}/*.cpp)
  if(sources AND TARGET gpu_sweep_${stage})
    add_executable(test_${stage} ${sources})
    target_link_libraries(test_${stage} PRIVATE gpu_sweep_${stage} GTest::gmock GTest::gtest_main)
    target_compile_definitions(test_${stage} PRIVATE GPU_SWEEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    add_test(NAME ${stage} COMMAND test_${stage})
    set_tests_properties(${stage} PROPERTIES
      ENVIRONMENT GPU_SWEEP_CACHE=${PROJECT_BINARY_DIR}/kernel-cache)
  endif()
endforeach()
