stormlite_test(shell LINKS stormlite_shell)
