# One unit for each target: parsing the same headers again and again took half of the build.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_library(nasnoise_search STATIC
  bayes.cpp evaluator.cpp evidence.cpp features.cpp forecast.cpp gomea.cpp linkage.cpp
  local_search.cpp log.cpp names.cpp posterior.cpp prior.cpp pyramid.cpp race.cpp
  random_search.cpp regression.cpp sagomea.cpp searchers.cpp space.cpp standings.cpp
  surrogate.cpp svr.cpp table.cpp tpe.cpp)
target_include_directories(nasnoise_search PUBLIC .)

if(NASNOISE_PYTHON)
  # Without link-time optimisation, which would double the build and speed up nothing.
  pybind11_add_module(_search NO_EXTRAS bindings.cpp surrogate_bindings.cpp)
  target_link_libraries(_search PRIVATE nasnoise_search)
  install(TARGETS _search DESTINATION nasnoise_bench)
endif()

if(NASNOISE_TESTS)
  foreach(name linkage posterior pyramid searchers)
    add_executable(search_test_${name} tests/test_${name}.cpp)
    target_link_libraries(search_test_${name} PRIVATE nasnoise_search)
    add_test(NAME search_${name} COMMAND search_test_${name})
  endforeach()
endif()
