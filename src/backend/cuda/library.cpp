#include "backend/cuda/library.h"

#include <dlfcn.h>

#include <string>

#include "wick/error.h"

namespace wick::cuda {

void* find_function(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function == nullptr) {
    throw Error(std::string("this network needs ") + library + " on the GPU: " + dlerror());
  }
  return function;
}

}  // namespace wick::cuda
