// Takes the trainer's NVTX ranges directly, which is cheaper than records of them from CUPTI and
// works while tracing rests. Each library that uses NVTX has its own copy, and asks for these.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <string>

#include "collectors/cupti/marks.h"
#include "collectors/cupti/range_names.h"
#include "collectors/cupti/settings.h"

namespace trainrules::cupti {
namespace {

using Role = Meaning::Role;

const std::string* const kStepName = new std::string(EnvironmentValue("TRAINRULES_CUPTI_STEP"));

// The ids of ranges and the handles of strings hold the meaning itself, so nothing is stored.
uint64_t Pack(Meaning meaning) {
  const uint64_t step = meaning.step == kNoStep ? 0 : static_cast<uint64_t>(meaning.step) + 1;
  return step << 3 | static_cast<uint64_t>(meaning.role) << 1 | 1;
}

Meaning Unpack(uint64_t packed) {
  const auto step = static_cast<int64_t>(packed >> 3);
  return {static_cast<Role>(packed >> 1 & 3), step == 0 ? kNoStep : step - 1};
}

Meaning Read(const char* name) { return name == nullptr ? Meaning{} : MeaningOf(name, *kStepName); }

Meaning Read(const wchar_t* name) {
  std::array<char, 256> ascii{};
  for (size_t i = 0; name != nullptr && name[i] != 0 && i + 1 < ascii.size(); ++i) {
    ascii[i] = static_cast<uint32_t>(name[i]) < 128 ? static_cast<char>(name[i]) : '?';
  }
  return Read(ascii.data());
}

Meaning Read(const nvtxEventAttributes_t* event) {
  if (event == nullptr) return {};
  Meaning meaning;
  if (event->messageType == NVTX_MESSAGE_TYPE_ASCII) meaning = Read(event->message.ascii);
  if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE) meaning = Read(event->message.unicode);
  if (event->messageType == NVTX_MESSAGE_TYPE_REGISTERED) {
    meaning = Unpack(std::bit_cast<uint64_t>(event->message.registered));
  }
  int64_t payload = -1;
  if (event->payloadType == NVTX_PAYLOAD_TYPE_INT64 ||
      event->payloadType == NVTX_PAYLOAD_TYPE_UNSIGNED_INT64) {
    payload = event->payload.llValue;
  }
  if (event->payloadType == NVTX_PAYLOAD_TYPE_INT32) payload = event->payload.iValue;
  if (event->payloadType == NVTX_PAYLOAD_TYPE_UNSIGNED_INT32) payload = event->payload.uiValue;
  if (meaning.step == kNoStep && payload >= 0 && payload < kStepLimit) meaning.step = payload;
  return meaning;
}

void Begin(Meaning meaning) {
  if (meaning.role == Role::kLoad) Marks::OfProcess().BeginLoad();
}

void End(Meaning meaning) {
  try {
    if (meaning.role == Role::kStep) Marks::OfProcess().EndStep(meaning.step);
    if (meaning.role == Role::kLoad) Marks::OfProcess().EndLoad();
  } catch (...) {
    // Memory has run out, and an exception would end the trainer.
  }
}

// The pushed ranges of one thread and domain. Only the outermost of each role counts, so that the
// optimizer's "step" inside an "iteration" ends nothing.
struct Stack {
  nvtxDomainHandle_t domain = nullptr;
  int depth = 0;
  int step_depth = 0;  // 0 where there is none.
  int load_depth = 0;
  int64_t step = kNoStep;
};

thread_local std::array<Stack, 32> stacks;

// Null if the thread has ranges open in too many domains.
Stack* StackOf(nvtxDomainHandle_t domain) {
  auto stack = std::ranges::find_if(stacks, [&](const Stack& s) { return s.domain == domain; });
  if (stack == stacks.end()) stack = std::ranges::find(stacks, 0, &Stack::depth);
  if (stack == stacks.end()) return nullptr;
  stack->domain = domain;
  return &*stack;
}

bool IsInStep() {
  return std::ranges::any_of(stacks, [](const Stack& stack) { return stack.step_depth > 0; });
}

template <typename Name>
int NVTX_API PushIn(nvtxDomainHandle_t domain, Name name) {
  Stack* stack = StackOf(domain);
  if (stack == nullptr) return NVTX_NO_PUSH_POP_TRACKING;
  const Meaning meaning = Read(name);
  ++stack->depth;
  if (meaning.role == Role::kStep && !IsInStep()) {
    stack->step_depth = stack->depth;
    stack->step = meaning.step;
  } else if (meaning.role == Role::kLoad && stack->load_depth == 0) {
    stack->load_depth = stack->depth;
    Begin(meaning);
  }
  return stack->depth - 1;
}

int NVTX_API PopIn(nvtxDomainHandle_t domain) {
  Stack* stack = StackOf(domain);
  if (stack == nullptr || stack->depth == 0) return -1;
  if (stack->depth == stack->step_depth) {
    stack->step_depth = 0;
    End({Role::kStep, stack->step});
  } else if (stack->depth == stack->load_depth) {
    stack->load_depth = 0;
    End({Role::kLoad});
  }
  return --stack->depth;
}

template <typename Name>
nvtxRangeId_t NVTX_API StartIn(nvtxDomainHandle_t /*domain*/, Name name) {
  const Meaning meaning = Read(name);
  Begin(meaning);
  return Pack(meaning.role == Role::kStep && IsInStep() ? Meaning{} : meaning);
}

void NVTX_API EndIn(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) { End(Unpack(id)); }

template <typename Name>
void NVTX_API MarkIn(nvtxDomainHandle_t /*domain*/, Name name) {
  if (const Meaning meaning = Read(name); meaning.role == Role::kStep && !IsInStep()) End(meaning);
}

template <typename Character>
nvtxStringHandle_t NVTX_API Register(nvtxDomainHandle_t /*domain*/, const Character* name) {
  return std::bit_cast<nvtxStringHandle_t>(Pack(Read(name)));
}

// One name is one domain, in whichever library it is made.
template <typename Character>
nvtxDomainHandle_t NVTX_API CreateDomain(const Character* name) {
  if (name == nullptr) return nullptr;
  return std::bit_cast<nvtxDomainHandle_t>(std::hash<std::basic_string_view<Character>>()(name) |
                                           1);
}

template <auto Function, typename... Arguments>
auto NVTX_API InDefaultDomain(Arguments... arguments) {
  return Function(nullptr, arguments...);
}

// The functions of one NVTX module, of which a trainer built long ago has fewer.
class Table {
 public:
  Table(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &last_) == 0) slots_ = nullptr;
  }

  template <typename Result, typename... Arguments>
  void Set(unsigned id, Result (*function)(Arguments...)) {
    if (slots_ == nullptr || id > last_ || slots_[id] == nullptr) return;
    *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

  template <typename Name>
  void SetForDefaultDomain(unsigned push, unsigned start, unsigned mark) {
    Set(push, &InDefaultDomain<PushIn<Name>, Name>);
    Set(start, &InDefaultDomain<StartIn<Name>, Name>);
    Set(mark, &InDefaultDomain<MarkIn<Name>, Name>);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned last_ = 0;
};

void Install(const NvtxExportTableCallbacks& callbacks) {
  using Event = const nvtxEventAttributes_t*;
  Table core(callbacks, NVTX_CB_MODULE_CORE);
  core.SetForDefaultDomain<const char*>(NVTX_CBID_CORE_RangePushA, NVTX_CBID_CORE_RangeStartA,
                                        NVTX_CBID_CORE_MarkA);
  core.SetForDefaultDomain<const wchar_t*>(NVTX_CBID_CORE_RangePushW, NVTX_CBID_CORE_RangeStartW,
                                           NVTX_CBID_CORE_MarkW);
  core.SetForDefaultDomain<Event>(NVTX_CBID_CORE_RangePushEx, NVTX_CBID_CORE_RangeStartEx,
                                  NVTX_CBID_CORE_MarkEx);
  core.Set(NVTX_CBID_CORE_RangePop, &InDefaultDomain<PopIn>);
  core.Set(NVTX_CBID_CORE_RangeEnd, &InDefaultDomain<EndIn, nvtxRangeId_t>);

  Table domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.Set(NVTX_CBID_CORE2_DomainRangePushEx, &PushIn<Event>);
  domains.Set(NVTX_CBID_CORE2_DomainRangePop, &PopIn);
  domains.Set(NVTX_CBID_CORE2_DomainRangeStartEx, &StartIn<Event>);
  domains.Set(NVTX_CBID_CORE2_DomainRangeEnd, &EndIn);
  domains.Set(NVTX_CBID_CORE2_DomainMarkEx, &MarkIn<Event>);
  domains.Set(NVTX_CBID_CORE2_DomainRegisterStringA, &Register<char>);
  domains.Set(NVTX_CBID_CORE2_DomainRegisterStringW, &Register<wchar_t>);
  domains.Set(NVTX_CBID_CORE2_DomainCreateA, &CreateDomain<char>);
  domains.Set(NVTX_CBID_CORE2_DomainCreateW, &CreateDomain<wchar_t>);
}

}  // namespace
}  // namespace trainrules::cupti

// NVTX calls this in the library that NVTX_INJECTION64_PATH names.
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  trainrules::cupti::Install(*callbacks);
  return 1;
}
