/** @file
 * All of libdpamp. status.h states the rules that every call follows.
 */
#ifndef DPAMP_DPAMP_H
#define DPAMP_DPAMP_H

#include <dpamp/accountant.h>
#include <dpamp/audit.h>
#include <dpamp/builder.h>
#include <dpamp/checkpoint.h>
#include <dpamp/clip.h>
#include <dpamp/clipping.h>
#include <dpamp/context.h>
#include <dpamp/divisor.h>
#include <dpamp/dlpack.h>
#include <dpamp/events.h>
#include <dpamp/file.h>
#include <dpamp/key.h>
#include <dpamp/layers.h>
#include <dpamp/noise.h>
#include <dpamp/optimize.h>
#include <dpamp/pad.h>
#include <dpamp/padder.h>
#include <dpamp/party.h>
#include <dpamp/people.h>
#include <dpamp/plan.h>
#include <dpamp/pld.h>
#include <dpamp/report.h>
#include <dpamp/result.h>
#include <dpamp/run.h>
#include <dpamp/sampler.h>
#include <dpamp/settings.h>
#include <dpamp/status.h>
#include <dpamp/strategy.h>
#include <dpamp/tally.h>
#include <dpamp/tensors.h>
#include <dpamp/version.h>

#endif
