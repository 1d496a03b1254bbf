stormlite_test(task LINKS stormlite_task)
