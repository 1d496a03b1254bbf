stormlite_test(simulation LINKS stormlite_coordination stormlite_task)
# Unlike the other tests, this one runs far longer than it compiles.
target_compile_options(simulation_test PRIVATE $<$<CONFIG:Release>:-O1>)
