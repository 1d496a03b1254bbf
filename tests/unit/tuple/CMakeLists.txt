stormlite_test(tuple LINKS stormlite_sdk)
