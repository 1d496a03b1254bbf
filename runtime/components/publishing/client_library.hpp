// A client library brings dozens of others with it, and linking one adds milliseconds to every command and memory to
// every worker. So it is loaded by the worker that uses it:
//
//   struct Libpq : ClientLibrary {
//     Libpq() : ClientLibrary("libpq.so.5", "libpq5") {}
//     STORMLITE_IMPORT(PQexec);
//   };
#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include "runtime/sdk/types.hpp"

namespace stormlite {

// It stays loaded. Throws Fatal if the library or a function is missing.
class ClientLibrary {
 protected:
  ClientLibrary(const char* file, const char* debian_package) : handle_(::dlopen(file, RTLD_LAZY)) {
    if (handle_ == nullptr) throw Fatal(fmt::format("{}; on Debian, install {}", ::dlerror(), debian_package));
  }

  void* find(const char* name) const {
    void* function = ::dlsym(handle_, name);
    if (function == nullptr) throw Fatal(::dlerror());
    return function;
  }

 private:
  void* handle_;
};

}  // namespace stormlite

// A member with the name and the type of the library's function.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define STORMLITE_IMPORT(name) decltype(&::name) const name = reinterpret_cast<decltype(&::name)>(find(#name))
