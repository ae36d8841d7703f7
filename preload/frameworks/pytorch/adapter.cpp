// Tells the shim of PyTorch's operators and blocks. `ldchecker-adapt` builds this against the
// headers of the user's PyTorch, with -fno-access-control: a RecordFunction hands out its schema
// only as a copy, which costs more than the operator.
#include <torch/csrc/api/include/torch/version.h>
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR < 208
#error it needs PyTorch 2.8 or later
#endif

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/record_function.h>
#ifdef ADAPTS_CUDA
#include <c10/cuda/CUDACachingAllocator.h>
#endif

#include <algorithm>
#include <cstring>

#include "preload/frameworks/pytorch/idle_operators.h"

extern "C" {
#include "preload/frameworks/pytorch/adapter.h"
#include "tracepoints/operators.h"
}

namespace
{

uint8_t dtypes[256]; // by ScalarType

struct Parameter {
    uint16_t index;
    uint8_t form;
    bool is_number; // an int of any other type is a dimension or an enumeration
};

// What to tell of one operator's calls.
struct Plan {
    const c10::FunctionSchema *source;
    std::string name;
    size_t argument_count;
    struct schema *schema;
    bool is_view;
    std::vector<Parameter> arguments; // those to describe at the start
    std::vector<int> results;         // the parameter that each stands for, or -1
};

bool is_written(const c10::Argument &argument)
{
    return argument.alias_info() && argument.alias_info()->isWrite();
}

unsigned find_tags(const c10::FunctionSchema &source)
{
    auto handle = c10::Dispatcher::singleton().findSchema(source.operator_name());
    unsigned tags = handle && handle->hasTag(at::Tag::pointwise) ? TRACE_SCHEMA_POINTWISE : 0;
#ifdef HAS_REDUCTION_TAG
    tags |= handle && handle->hasTag(at::Tag::reduction) ? TRACE_SCHEMA_REDUCTION : 0;
#endif
    return tags;
}

// An `out` argument may be resized, so it is described at the end, as the result that it becomes.
std::unique_ptr<Plan> make_plan(const c10::FunctionSchema &source)
{
    const auto &arguments = source.arguments(), &results = source.returns();
    auto plan = std::make_unique<Plan>(Plan{&source, source.name(), arguments.size()});
    std::string names;
    std::vector<int> outs;
    for (uint16_t i = 0; i < arguments.size(); i++) {
        const c10::Argument &argument = arguments[i];
        const std::string type = argument.type()->str();
        const bool is_number = type.rfind("Scalar", 0) == 0 || type.rfind("float", 0) == 0;
        names += argument.name() + ",";
        if (argument.is_out() && outs.size() < results.size())
            outs.push_back(i);
        else if (is_number || type.find("Tensor") != std::string::npos)
            plan->arguments.push_back({i,
                                       uint8_t(argument.is_out()      ? TRACE_OPERAND_OUTPUT
                                               : is_written(argument) ? TRACE_OPERAND_MUTABLE
                                                                      : 0),
                                       is_number});
    }
    for (size_t i = 0; i < results.size(); i++) {
        const c10::Argument &result = results[i];
        names += !result.name().empty() ? result.name()
                 : results.size() > 1   ? "result" + std::to_string(i)
                                        : "result";
        names += ",";
        plan->is_view |= result.alias_info() && !is_written(result);
        plan->results.push_back(i < outs.size()      ? outs[i]
                                : is_written(result) ? -1
                                                     : int(arguments.size() + i));
    }
    plan->schema = host->declare(source.name().c_str(), names.c_str(), find_tags(source));
    return plan;
}

// Plans are never freed, as a thread's destructors may still call operators. A library may take its
// operators back, and another's schema may come to lie at the same address.
const Plan &find_plan(const c10::FunctionSchema &source)
{
    static auto &plans = *new std::unordered_map<const void *, const Plan *>;
    static auto &mutex = *new std::mutex;
    static std::atomic<const Plan *> recent[4096];
    auto is_for_source = [&](const Plan *plan) {
        return plan && plan->source == &source && plan->name == source.name() &&
               plan->argument_count == source.arguments().size();
    };
    auto &slot = recent[uintptr_t(&source) * 0x9e3779b97f4a7c15 >> 52];
    const Plan *plan = slot.load(std::memory_order_acquire);
    if (is_for_source(plan))
        return *plan;
    // A forked child may find the mutex taken for good, so no thread waits for it.
    std::unique_lock<std::mutex> lock(mutex, std::try_to_lock);
    if (!lock || !is_for_source(plan = plans[&source]))
        plan = make_plan(source).release();
    if (lock)
        plans[&source] = plan;
    slot.store(plan, std::memory_order_release);
    return *plan;
}

template <typename Number> void add_number(trace_operand operand, uint8_t dtype, Number number)
{
    uint64_t words[2] = {};
    operand.form = TRACE_OPERAND_SCALAR | (operand.form & TRACE_OPERAND_IN_LIST);
    operand.dtype = dtype;
    operand.element_size = sizeof number;
    std::memcpy(&words[0], &operand, sizeof operand);
    std::memcpy(&words[1], &number, sizeof number);
    host->add(words, 2);
}

// Any other kind of tensor may run Python when asked for its sizes, or has no bytes of its own.
bool is_plain(const c10::TensorImpl &tensor)
{
    using Key = c10::DispatchKey;
    constexpr c10::DispatchKeySet wrappers({Key::Python, Key::Functionalize, Key::FuncTorchBatched,
                                            Key::FuncTorchGradWrapper, Key::Batched,
                                            Key::ZeroTensor});
    return tensor.key_set_.has(Key::Dense) && !tensor.key_set_.has_any(wrappers) &&
           (tensor.is_cuda() || tensor.is_cpu()) && tensor.storage_ &&
           !tensor.sizes_strides_policy_ && tensor.dim() <= TRACE_MAX_RANK;
}

void add_tensor(trace_operand operand, const at::Tensor &value)
{
    if (!value.defined())
        return;
    const c10::TensorImpl &tensor = *value.unsafeGetTensorImpl();
    if (!is_plain(tensor))
        return host->add(nullptr, 0);
    operand.dtype = dtypes[uint8_t(value.scalar_type())];
    operand.element_size = uint8_t(tensor.itemsize());
    // The accessors warn, throw or copy for some storages.
    const char *data = static_cast<const char *>(tensor.storage_.storage_impl_->data_ptr_.get());
    if (!data || !tensor.numel())
        return;
    data += tensor.storage_offset() * operand.element_size;
    uint64_t words[2 + 2 * TRACE_MAX_RANK];
    words[1] = uintptr_t(data);
    // PyTorch also wraps numbers on the device, such as the base of 2 ** x.
    if (tensor.is_wrapped_number() && tensor.is_cpu() && operand.element_size <= sizeof *words) {
        operand.form = TRACE_OPERAND_SCALAR;
        std::memcpy(&(words[1] = 0), data, operand.element_size);
    }
    operand.rank = uint8_t(tensor.dim());
    std::copy_n(tensor.sizes().begin(), operand.rank, words + 2);
    if (!tensor.is_contiguous()) {
        operand.form |= TRACE_OPERAND_STRIDED;
        std::copy_n(tensor.strides().begin(), operand.rank, words + 2 + operand.rank);
    }
    std::memcpy(&words[0], &operand, sizeof operand);
    host->add(words, trace_operand_words(operand));
}

void add_value(trace_operand operand, const c10::IValue &value, bool is_number)
{
    if (value.isTensor()) {
        add_tensor(operand, value.toTensor());
    } else if (value.isList() && !is_number) {
        operand.form |= TRACE_OPERAND_IN_LIST;
        for (const c10::IValue &item : value.toListRef()) {
            add_value(operand, item, false);
            operand.item++;
        }
    } else if (is_number && value.isDouble()) {
        add_number(operand, TRACE_DTYPE_f64, value.toDouble());
    } else if (is_number && value.isInt()) {
        add_number(operand, TRACE_DTYPE_i64, value.toInt());
    } else if (is_number && value.isBool()) {
        add_number(operand, TRACE_DTYPE_bool, value.toBool());
    }
}

#ifdef ADAPTS_CUDA
bool names_device(const c10::IValue &value)
{
    return value.isDevice() ? value.toDevice().is_cuda()
                            : value.isTensor() && value.toTensor().defined() &&
                                  value.toTensor().key_set().has(c10::DispatchKey::CUDA);
}

// A tracker is lost if it comes before the allocator is set up, and crashes if it comes meanwhile.
// An operator that names the device comes after both.
bool can_track_blocks(const at::RecordFunction &function)
{
    return std::any_of(function.inputs().begin(), function.inputs().end(), names_device) &&
           c10::cuda::CUDACachingAllocator::get()->initialized();
}

void track_blocks()
{
    namespace allocator = c10::cuda::CUDACachingAllocator;
    if (allocator::name() != "native")
        return;
    allocator::attachAllocatorTraceTracker([](const auto &entry) {
        if (entry.action_ == entry.ALLOC)
            host->allocated(entry.addr_, entry.size_, uintptr_t(entry.stream_),
                            entry.mempool_.first || entry.mempool_.second);
        else if (entry.action_ == entry.FREE_REQUESTED)
            host->freed(entry.addr_);
    });
}
#else
bool can_track_blocks(const at::RecordFunction &)
{
    return true;
}

void track_blocks()
{
}
#endif

// The first operator to name the device may be an idle one, so none is hidden until then.
void settle_in(const at::RecordFunction &function)
{
    static std::atomic<bool> is_settled;
    if (is_settled.load(std::memory_order_relaxed) || !can_track_blocks(function) ||
        is_settled.exchange(true))
        return;
    track_blocks();
    hide_idle_operators();
}

const c10::FunctionSchema *schema_of(const at::RecordFunction &function)
{
    auto *source = std::get_if<at::RecordFunction::schema_ref_t>(&function.fn_);
    return source ? &source->get() : nullptr;
}

// The engine's step holds a node of the backward pass, its hooks, and the sums of its gradients.
bool is_backward_step(const at::RecordFunction &function)
{
    constexpr std::string_view start = "autograd::engine::evaluate_function";
    return std::strncmp(function.name(), start.data(), start.size()) == 0;
}

void begin_operator(const at::RecordFunction &function, const c10::FunctionSchema &source) noexcept
{
    bool has_begun = false;
    try {
        const Plan &plan = find_plan(source);
        host->begin(plan.schema, &function);
        has_begun = true;
        settle_in(function);
        const auto inputs = function.inputs();
        if (plan.is_view || inputs.size() < plan.argument_count)
            return host->add(nullptr, 0);
        // A boxed call has its arguments at the top of a longer stack.
        const c10::IValue *first = inputs.end() - plan.argument_count;
        for (const Parameter &parameter : plan.arguments)
            add_value({.parameter = parameter.index, .form = parameter.form},
                      first[parameter.index], parameter.is_number);
    } catch (...) {
        has_begun ? host->add(nullptr, 0) : host->begin(nullptr, nullptr);
    }
}

std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction &function) noexcept
{
    if (function.scope() == at::RecordScope::BACKWARD_FUNCTION) {
        host->enter_backward(function.forwardThreadId(), function.seqNr());
        return nullptr;
    }
    if (const c10::FunctionSchema *source = schema_of(function))
        begin_operator(function, *source);
    else if (is_backward_step(function))
        host->enter_backward(0, -1);
    if (function.seqNr() >= 0)
        host->note_forward(function.threadId(), function.seqNr());
    return nullptr;
}

// An operator that has thrown has no results.
void add_results(const at::RecordFunction &function, const c10::FunctionSchema &source) noexcept
try {
    const std::vector<int> &results = find_plan(source).results;
    const auto &outputs = function.outputs();
    if (outputs.size() < results.size())
        return host->add(nullptr, 0);
    for (size_t i = 0; i < results.size(); i++) {
        if (results[i] >= 0)
            add_value({.parameter = uint16_t(results[i]), .form = TRACE_OPERAND_OUTPUT},
                      outputs[outputs.size() - results.size() + i], false);
    }
} catch (...) {
    host->add(nullptr, 0);
}

void on_end(const at::RecordFunction &function, at::ObserverContext *) noexcept
{
    if (const c10::FunctionSchema *source = schema_of(function)) {
        if (host->has_launched())
            add_results(function, *source);
        host->end();
    } else if (function.scope() == at::RecordScope::BACKWARD_FUNCTION ||
               is_backward_step(function)) {
        host->leave_backward();
    }
}

} // namespace

extern "C" __attribute__((visibility("default"))) void
ADAPTER_ENTRY(const adapter_host *given) noexcept
try {
    host = given;
#define TORCH_NAME(name, torch, ...) #torch,
    const std::string_view names[] = {TRACE_DTYPES(TORCH_NAME)};
    for (int type = 0; type < int(c10::ScalarType::Undefined); type++) {
        auto found = std::find(names, std::end(names), c10::toString(c10::ScalarType(type)));
        dtypes[type] = found == std::end(names) ? TRACE_DTYPE_opaque : uint8_t(found - names);
    }
    at::addGlobalCallback(at::RecordFunctionCallback(on_start, on_end)
                              .needsInputs(true)
                              .needsOutputs(true)
                              .scopes({at::RecordScope::FUNCTION}));
    at::addGlobalCallback(
        at::RecordFunctionCallback(on_start, on_end).scopes({at::RecordScope::BACKWARD_FUNCTION}));
} catch (...) {
}
