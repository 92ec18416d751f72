#include "net/libcurl.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace trainrules {
namespace {

Libcurl Load() {
  void* library = ::dlopen("libcurl.so.4", RTLD_NOW);
  if (library == nullptr) library = ::dlopen("libcurl-gnutls.so.4", RTLD_NOW);
  if (library == nullptr) {
    throw std::runtime_error("cannot load libcurl.so.4; install the package libcurl4");
  }
  const auto find = [&]<typename Function>(Function& function, const std::string& name) {
    function = reinterpret_cast<Function>(::dlsym(library, name.c_str()));
    if (function == nullptr) throw std::runtime_error("this libcurl lacks " + name);
  };
  Libcurl curl{};
  find(curl.easy_init, "curl_easy_init");
  find(curl.easy_setopt, "curl_easy_setopt");
  find(curl.easy_getinfo, "curl_easy_getinfo");
  find(curl.easy_strerror, "curl_easy_strerror");
  find(curl.easy_reset, "curl_easy_reset");
  find(curl.easy_cleanup, "curl_easy_cleanup");
  find(curl.multi_init, "curl_multi_init");
  find(curl.multi_add_handle, "curl_multi_add_handle");
  find(curl.multi_perform, "curl_multi_perform");
  find(curl.multi_wait, "curl_multi_wait");
  find(curl.multi_poll, "curl_multi_poll");
  find(curl.multi_info_read, "curl_multi_info_read");
  find(curl.multi_remove_handle, "curl_multi_remove_handle");
  find(curl.multi_cleanup, "curl_multi_cleanup");
  find(curl.slist_append, "curl_slist_append");
  find(curl.slist_free_all, "curl_slist_free_all");
  find(curl.version_info, "curl_version_info");

  decltype(&curl_global_init) global_init = nullptr;
  find(global_init, "curl_global_init");
  if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
    throw std::runtime_error("cannot start libcurl");
  return curl;
}

}  // namespace

const Libcurl& Libcurl::Get() {
  static const Libcurl curl = Load();
  return curl;
}

}  // namespace trainrules
