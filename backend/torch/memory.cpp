//go:build libtorch

// malloc hands large blocks back to the kernel as soon as they are freed, so every
// step would fault its activations in again, page by page. This allocator keeps them,
// on huge pages where the system has those.

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "native.h"

namespace {

constexpr size_t granule = 64 << 10;

thread_local bool pooling = false;  // other users of libtorch in the process keep malloc

// A Pool deals out one range of addresses, lowest first, and joins free neighbours.
class Pool : public c10::Allocator {
 public:
  static Pool &get() {
    static Pool *pool = new Pool;  // never destroyed: tensors may outlive static destructors
    return *pool;
  }

  c10::DataPtr allocate(size_t size) override {
    void *block = pooling && size >= granule ? take((size + granule - 1) / granule * granule) : nullptr;
    if (!block) block = c10::alloc_cpu(size);
    return {block, block, &release, c10::Device(c10::kCPU)};
  }

  c10::DeleterFnPtr raw_deleter() const override { return &release; }
  void copy_data(void *to, const void *from, size_t size) const override { default_copy_data(to, from, size); }

  void trim() {
    std::lock_guard lock(mutex_);
    for (auto [start, size] : free_) madvise(start, size, MADV_DONTNEED);
  }

 private:
  // Only touched pages take memory. Without the range, everything goes to malloc.
  Pool() {
    size_t size = size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / granule * granule;
    void *range = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) return;
#ifdef MADV_HUGEPAGE
    madvise(range, size, MADV_HUGEPAGE);
#endif
    start_ = static_cast<char *>(range);
    end_ = start_ + size;
    free_[start_] = size;
    c10::SetCPUAllocator(this);
  }

  void *take(size_t size) {
    std::lock_guard lock(mutex_);
    for (auto [start, room] : free_) {
      if (room < size) continue;
      free_.erase(start);
      if (room > size) free_[start + size] = room - size;
      taken_[start] = size;
      return start;
    }
    return nullptr;
  }

  static void release(void *block) {
    Pool &p = get();
    auto *start = static_cast<char *>(block);
    if (start < p.start_ || start >= p.end_) return c10::free_cpu(block);
    std::lock_guard lock(p.mutex_);
    auto freed = p.free_.insert(p.taken_.extract(start)).position;
    p.join_next(freed);
    if (freed != p.free_.begin()) p.join_next(std::prev(freed));
  }

  void join_next(std::map<char *, size_t>::iterator block) {
    auto next = std::next(block);
    if (next == free_.end() || block->first + block->second != next->first) return;
    block->second += next->second;
    free_.erase(next);
  }

  std::mutex mutex_;
  char *start_ = nullptr, *end_ = nullptr;
  std::map<char *, size_t> free_, taken_;
};

}  // namespace

void erc_pool_memory(void) {
  Pool::get();
  pooling = true;
}

void erc_trim_memory(void) { Pool::get().trim(); }
