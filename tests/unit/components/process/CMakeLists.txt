stormlite_test(process LINKS stormlite_process)
