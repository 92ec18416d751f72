#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_result.h>

#include <cstdint>
#include <string>

namespace trainrules::cupti {

// The functions of libcupti, which is loaded at run time and never unloaded: a process must have
// one copy only, and the trainer's framework may have brought its own.
struct Api {
  // `path` may be empty. Throws std::runtime_error with the cause.
  static Api Load(const std::string& path);

  // Throws std::runtime_error unless `result` is success.
  void Check(CUptiResult result, const char* call) const;

  uint32_t version = 0;
  decltype(&cuptiGetResultString) get_result_string = nullptr;
  decltype(&cuptiGetTimestamp) get_timestamp = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiActivitySetAttribute) set_attribute = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_callbacks = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush_all = nullptr;
  decltype(&cuptiActivityGetNextRecord) get_next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) get_dropped_records = nullptr;

  // Null in older versions.
  CUptiResult (*enable_driver_api)(CUpti_CallbackId, uint8_t) = nullptr;
  // The driver's own. Null if the process has not loaded one.
  decltype(&cuDriverGetVersion) get_driver_version = nullptr;
};

}  // namespace trainrules::cupti
