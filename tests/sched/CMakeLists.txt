lod_unit_test(scheduler lod_sched)
lod_unit_test(workers lod_sched)
set_tests_properties(workers PROPERTIES LABELS threads)
