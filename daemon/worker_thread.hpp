#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <iterator>
#include <mutex>
#include <span>
#include <thread>
#include <utility>
#include <vector>

namespace zabd {

/// A thread that takes all the jobs queued so far at once, so that it can batch them.
/// The destructor waits for the queue to empty.
template <class Job>
class WorkerThread {
 public:
  explicit WorkerThread(std::function<void(std::span<Job>)> work)
      : work_(std::move(work)), thread_([this] { run(); }) {}

  ~WorkerThread() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    arrived_.notify_one();
    thread_.join();
  }

  void add(std::vector<Job> jobs) {
    if (jobs.empty()) return;
    {
      const std::lock_guard lock(mutex_);
      std::ranges::move(jobs, std::back_inserter(queue_));
    }
    arrived_.notify_one();
  }

  void add(Job job) {
    std::vector<Job> jobs;
    jobs.push_back(std::move(job));
    add(std::move(jobs));
  }

 private:
  void run() {
    for (std::vector<Job> jobs; take(jobs); jobs.clear()) work_(jobs);
  }

  bool take(std::vector<Job>& jobs) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
    jobs.swap(queue_);
    return !jobs.empty();
  }

  std::function<void(std::span<Job>)> work_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Job> queue_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace zabd
