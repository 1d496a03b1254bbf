stormlite_test(parsing LINKS stormlite_parsing)
