stormlite_test(redis LINKS stormlite_redis)
