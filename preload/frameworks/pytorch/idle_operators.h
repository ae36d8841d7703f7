// The part of adapter.cpp that hides operators from the dispatcher's observers, for as long as the
// adapter is the only one.
#pragma once

#include <ATen/SequenceNumber.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/record_function.h>

#include <algorithm>

extern "C" {
#include "preload/frameworks/pytorch/adapter.h"
}

namespace
{

const adapter_host *host;
std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction &function) noexcept;

// Two thirds of a step's operators are these. They launch nothing, except through other operators.
constexpr std::string_view idle_names[] = {"_local_scalar_dense",
                                           "_reshape_alias",
                                           "_unsafe_view",
                                           "alias",
                                           "as_strided",
                                           "contiguous",
                                           "detach",
                                           "detach_",
                                           "empty",
                                           "empty_like",
                                           "empty_strided",
                                           "expand",
                                           "flatten",
                                           "is_nonzero",
                                           "item",
                                           "lift_fresh",
                                           "narrow",
                                           "permute",
                                           "reshape",
                                           "resolve_conj",
                                           "resolve_neg",
                                           "result_type",
                                           "select",
                                           "slice",
                                           "squeeze",
                                           "t",
                                           "to",
                                           "transpose",
                                           "unsqueeze",
                                           "view"};

// The dispatcher's flags for those, once they are hidden.
std::atomic<std::vector<bool *> *> hidden;
std::atomic<bool> has_other_observer;
decltype(&at::getStepCallbacksUnlessEmpty) find_callbacks;

void set_observed(bool is_observed)
{
    if (const std::vector<bool *> *flags = hidden)
        for (bool *flag : *flags)
            __atomic_store_n(flag, is_observed, __ATOMIC_SEQ_CST);
}

// The dispatcher calls this at each operator, before it reads whether that one is observed. So a
// profiler gets all of them back before it could miss one.
std::optional<at::StepCallbacks> on_dispatch(at::RecordScope scope)
{
    auto step = find_callbacks(scope);
    if (step && (step->callbacks_.size() > 1 || step->callbacks_[0].start_ != on_start)) {
        if (!has_other_observer) {
            set_observed(true); // before another thread can take it to be done
            has_other_observer = true;
            set_observed(true);
        }
    } else if (step && scope == at::RecordScope::FUNCTION && c10::GradMode::is_enabled()) {
        host->note_forward(step->thread_id_, int64_t(at::sequence_number::peek()));
    }
    return step;
}

// An observed operator has its arguments boxed, which costs more than these do.
void hide_idle_operators()
{
    find_callbacks = at::getStepCallbacksUnlessEmpty;
    if (!host->redirect("_ZN2at27getStepCallbacksUnlessEmptyENS_11RecordScopeE",
                        reinterpret_cast<void *>(on_dispatch)))
        return;
    auto *flags = new std::vector<bool *>;
    c10::Dispatcher &dispatcher = c10::Dispatcher::singleton();
    constexpr std::string_view prefix = "aten::";
    for (const c10::OperatorName &name : dispatcher.getAllOpNames()) {
        if (!name.name.starts_with(prefix) ||
            !std::ranges::count(idle_names, std::string_view(name.name).substr(prefix.size())))
            continue;
        auto handle = dispatcher.findSchema(name);
        if (handle && handle->operatorDef_->op.is_observed_)
            flags->push_back(const_cast<bool *>(&handle->operatorDef_->op.is_observed_));
    }
    hidden = flags;
    if (!has_other_observer)
        set_observed(false);
    if (has_other_observer) // also one that has come meanwhile
        set_observed(true);
}

} // namespace
