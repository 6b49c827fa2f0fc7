gpu_sweep_stage(engine model)
target_link_libraries(gpu_sweep_engine PUBLIC ${CMAKE_DL_LIBS})

# Kernels are compiled when a model is run, so their headers travel inside the program.
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED)
file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/kernels/*.hpp ${PROJECT_SOURCE_DIR}/kernels/*.cuh)
add_custom_command(OUTPUT embedded_headers.cpp
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DXSIMD_DIR=${XSIMD_INCLUDE_DIR}
          -DOUTPUT=embedded_headers.cpp -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${kernel_headers} ${XSIMD_INCLUDE_DIR}/xsimd/config/xsimd_config.hpp
          ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)
target_sources(gpu_sweep_engine PRIVATE embedded_headers.cpp)
set_source_files_properties(embedded_headers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(GPU_SWEEP_HAS_CUDA)
  add_library(gpu_sweep_reductions OBJECT ${PROJECT_SOURCE_DIR}/kernels/cuda/reductions.cu)
  target_include_directories(gpu_sweep_reductions PRIVATE ${PROJECT_SOURCE_DIR})
  target_sources(gpu_sweep_engine PRIVATE
    cuda/cuda_platform.cpp cuda/nvrtc.cpp cuda/worker.cpp $<TARGET_OBJECTS:gpu_sweep_reductions>)
  target_link_libraries(gpu_sweep_engine PUBLIC CUDA::cudart_static)
  # From CUDA 13 on, Thrust is in a folder of its own.
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE thrust_folders)
  target_include_directories(gpu_sweep_engine SYSTEM INTERFACE ${thrust_folders})
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
  target_compile_definitions(gpu_sweep_engine
    PRIVATE GPU_SWEEP_TOOLKIT="${toolkit}" INTERFACE GPU_SWEEP_HAS_CUDA)
else()
  target_sources(gpu_sweep_engine PRIVATE no_cuda/platform.cpp)
endif()
