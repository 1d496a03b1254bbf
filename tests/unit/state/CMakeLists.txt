stormlite_test(state LINKS stormlite_state)
