#include "core/driver/deep_stack.hpp"

#include <pthread.h>

#include <future>
#include <system_error>

namespace graft::host {
namespace {

constexpr size_t k_enough_stack = size_t{4} << 20;

size_t stack_size_of_this_thread() {
  pthread_attr_t attributes;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return size;
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  return size;
}

}  // namespace

void with_deep_stack(const std::function<void()>& work) {
  if (stack_size_of_this_thread() >= k_enough_stack) return work();
  using Task = std::packaged_task<void()>;
  Task task(work);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 2 * k_enough_stack);
  pthread_t thread{};
  const auto run = [](void* pending) -> void* { return (*static_cast<Task*>(pending))(), nullptr; };
  const int problem = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (problem != 0) throw std::system_error(problem, std::generic_category(), "cannot start a thread");
  pthread_join(thread, nullptr);
  task.get_future().get();
}

}  // namespace graft::host
