stormlite_test(run LINKS stormlite_run)
