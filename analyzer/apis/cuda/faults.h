// After a fault on the device every call fails. This finds the launch that had the fault.
#pragma once

#include "analyzer/rules/report.h"

// Its data is the LdcReport.
extern const LdcObserver ldc_cuda_faults_observer;

// Whether a `fault` record comes with the call's failure. The observer then reports it.
bool ldc_cuda_has_fault_record(const LdcCall *call);

// Where the launch is not known: names the launches that had not finished.
void ldc_cuda_name_suspects(LdcFinding *finding, const LdcCall *call);
