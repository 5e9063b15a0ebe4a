# The flags of wick's own targets. None of them reaches a program that links wick.
function(wick_compile_options target)
  target_compile_features(${target} PRIVATE cxx_std_23)
  set_target_properties(${target} PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF
    COMPILE_WARNING_AS_ERROR ${WICK_WARNINGS_AS_ERRORS})
  # Without errno and trapping math, loops with sqrt or a comparison vectorise. No result changes.
  set(cxx -Wall -Wextra -Wno-missing-field-initializers -fno-math-errno -fno-trapping-math)
  # Wide vectors pass by value only between inline functions.
  list(APPEND cxx -Wno-psabi)
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    # `a | b ? x : y` avoids a branch on purpose.
    list(APPEND cxx -Wno-bitwise-conditional-parentheses)
  endif()
  set(cuda --expt-relaxed-constexpr)
  list(LENGTH CMAKE_CUDA_ARCHITECTURES gpus)
  if(gpus GREATER 1)
    # This keeps the kernels of several GPUs within the size of one's.
    list(APPEND cuda -Xfatbin=-compress-all)
  endif()
  # A project that includes wick may have chosen no build type, and unoptimised kernels are of no use.
  target_compile_options(${target} PRIVATE "$<$<CONFIG:>:-O3>"
    "$<$<COMPILE_LANGUAGE:CXX>:${cxx}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
endfunction()
