// Linked into TSan's build. librdkafka uses C11 threads, which TSan does not intercept, and a thread that it does not
// know crashes at once. So these take the place of glibc's, and call the POSIX functions, whose types are the same.
#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include <pthread.h>
#include <threads.h>

namespace {

int outcome(int error) { return error == 0 ? thrd_success : error == ETIMEDOUT ? thrd_timedout : thrd_error; }
pthread_mutex_t* posix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* posix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

using Start = std::pair<thrd_start_t, void*>;

void* run_thread(void* start) {
  const auto [function, argument] = *std::unique_ptr<Start>(static_cast<Start*>(start));
  return reinterpret_cast<void*>(intptr_t{function(argument)});  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  return outcome(pthread_create(thread, nullptr, run_thread, new Start(function, argument)));
}

int thrd_join(thrd_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<intptr_t>(returned));
  return outcome(error);
}

int mtx_lock(mtx_t* mutex) { return outcome(pthread_mutex_lock(posix(mutex))); }
int mtx_unlock(mtx_t* mutex) { return outcome(pthread_mutex_unlock(posix(mutex))); }
void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(posix(mutex)); }
int cnd_wait(cnd_t* condition, mtx_t* mutex) { return outcome(pthread_cond_wait(posix(condition), posix(mutex))); }
int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* deadline) {
  return outcome(pthread_cond_timedwait(posix(condition), posix(mutex), deadline));
}
