stormlite_test(acking LINKS stormlite_acking)
