// Only for builds with a sanitizer, whose gaps it fills.
//
// librdkafka uses C11 threads, which glibc starts and locks without the pthread functions that
// sanitizers watch. These take their place. In glibc, each C11 type has the layout of its pthread
// twin.

#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <memory>
#include <thread>
#include <tuple>

namespace {

int Status(int error) {
  if (error == ETIMEDOUT) return thrd_timedout;
  return error == 0 ? thrd_success : thrd_error;
}

pthread_mutex_t* Twin(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* Twin(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

struct Task {
  thrd_start_t function;
  void* argument;
};

void* Run(void* owned) {
  const Task task = *std::unique_ptr<Task>(static_cast<Task*>(owned));
  // NOLINTNEXTLINE(*-no-int-to-ptr): a pthread's result is a pointer.
  return reinterpret_cast<void*>(intptr_t{task.function(task.argument)});
}

}  // namespace

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name): C's names.
extern "C" {

int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  auto task = std::make_unique<Task>(Task{function, argument});
  const int error = pthread_create(thread, nullptr, Run, task.get());
  if (error == 0) std::ignore = task.release();
  return Status(error);
}

int thrd_join(thrd_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<intptr_t>(returned));
  return Status(error);
}

void call_once(once_flag* flag, void (*function)()) {
  pthread_once(reinterpret_cast<pthread_once_t*>(flag), function);
}

int mtx_init(mtx_t* mutex, int type) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  if ((type & mtx_recursive) != 0) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  return Status(pthread_mutex_init(Twin(mutex), &attributes));
}

void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(Twin(mutex)); }
int mtx_lock(mtx_t* mutex) { return Status(pthread_mutex_lock(Twin(mutex))); }
int mtx_unlock(mtx_t* mutex) { return Status(pthread_mutex_unlock(Twin(mutex))); }

int cnd_init(cnd_t* condition) { return Status(pthread_cond_init(Twin(condition), nullptr)); }
void cnd_destroy(cnd_t* condition) { pthread_cond_destroy(Twin(condition)); }
int cnd_signal(cnd_t* condition) { return Status(pthread_cond_signal(Twin(condition))); }
int cnd_broadcast(cnd_t* condition) { return Status(pthread_cond_broadcast(Twin(condition))); }

int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return Status(pthread_cond_wait(Twin(condition), Twin(mutex)));
}

int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* deadline) {
  return Status(pthread_cond_timedwait(Twin(condition), Twin(mutex), deadline));
}

}  // extern "C"
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name)

#ifdef __SANITIZE_THREAD__
namespace {

// ThreadSanitizer puts off the handler of a signal from outside, and now and then never runs it.
// It runs that of a thread's own signal at once, so one thread takes them and raises them anew.
[[noreturn]] void RelaySignals(sigset_t signals) {
  for (int signal = 0;;) {
    if (::sigwait(&signals, &signal) != 0) continue;
    sigset_t one;
    ::sigemptyset(&one);
    ::sigaddset(&one, signal);
    ::pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
    std::raise(signal);
    ::pthread_sigmask(SIG_BLOCK, &one, nullptr);
  }
}

[[gnu::constructor]] void StartRelay() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT}) ::sigaddset(&signals, signal);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(RelaySignals, signals).detach();
}

}  // namespace
#endif
