#include "nvfuser/calls/device.h"

#include "nvfuser/source/reader.h"
#include "nvfuser/source/record.h"

enum { MOST_THREADS_IN_BLOCK = 1024 };

static const FshPasteDevice *device_of(FshPasteCall *call)
{
    FshDraft *draft = call->reader->draft;
    if (!fsh_reader_is_idle(call->reader)) {
        fsh_draft_note(draft,
                       "the paste asks about the GPU, and is told that it is %s; see `set arch`",
                       draft->device.arch);
        draft->import.asks_device = true;
    }
    return &draft->device;
}

static FshTerm *capability(FshPasteCall *call)
{
    int number = device_of(call)->capability;
    return fsh_term_pair(call->reader, fsh_term_integer(call->reader, number / 10),
                         fsh_term_integer(call->reader, number % 10));
}

static FshTerm *properties(FshPasteCall *call)
{
    const FshPasteDevice *device = device_of(call);
    const struct {
        const char *cpp, *python;
        int64_t value;
    } rows[] = {
        {"major", "major", device->capability / 10},
        {"minor", "minor", device->capability % 10},
        {"multiProcessorCount", "multi_processor_count", device->sm_count},
        {"maxThreadsPerMultiProcessor", "max_threads_per_multi_processor", device->threads_per_sm},
        {"sharedMemPerBlockOptin", "shared_memory_per_block_optin", device->shared_bytes_per_block},
        {"sharedMemPerMultiprocessor", "shared_memory_per_multiprocessor",
         device->shared_bytes_per_sm},
        {"maxThreadsPerBlock", "max_threads_per_block", MOST_THREADS_IN_BLOCK},
        {"warpSize", "warp_size", FSH_WARP_SIZE},
    };
    FshArguments fields = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        fsh_add_argument(call->reader, &fields,
                         fsh_reader_is_cpp(call->reader) ? rows[i].cpp : rows[i].python,
                         fsh_term_integer(call->reader, rows[i].value));
    if (fsh_reader_is_cpp(call->reader))
        fsh_add_argument(
            call->reader, &fields, "maxGridSize",
            fsh_term_integers(call->reader, (int64_t[]){INT32_MAX, UINT16_MAX, UINT16_MAX}, 3));
    return fsh_record_of(call->reader, fields);
}

static FshTerm *sm_count(FshPasteCall *call)
{
    return fsh_term_integer(call->reader, device_of(call)->sm_count);
}

static FshTerm *is_at_least(FshPasteCall *call)
{
    int64_t major;
    int64_t minor = 0;
    FshTerm *second = fsh_call_argument(call, 1, "");
    if (!fsh_term_as_integer(fsh_call_argument(call, 0, ""), &major) ||
        (second && !fsh_term_as_integer(second, &minor)))
        return NULL;
    int number = device_of(call)->capability;
    return fsh_term_boolean(call->reader,
                            number / 10 > major || (number / 10 == major && number % 10 >= minor));
}

static FshTerm *is_older(FshPasteCall *call)
{
    int first = strstr(call->name, "ampere") ? 80 : strstr(call->name, "hopper") ? 90 : 100;
    return fsh_term_boolean(call->reader, device_of(call)->capability < first);
}

static FshTerm *is_available(FshPasteCall *call)
{
    return !strcmp(call->qualifier, "cuda") ? fsh_term_boolean(call->reader, true) : NULL;
}

FshTerm *fsh_call_device(FshPasteCall *call)
{
    static const FshSignatureRow rows[] = {
        {"get_device_capability", 0, 1, "device", capability},
        {"get_device_properties getCurrentDeviceProperties getDeviceProperties", 0, 1, "device",
         properties},
        {"deviceSMCount", 0, 0, "", sm_count},
        {"deviceMajorMinorCheck", 1, 2, "", is_at_least},
        {"is_pre_ampere is_pre_hopper is_pre_blackwell", 0, 0, "", is_older},
        {"is_available", 0, 0, "", is_available},
    };
    return fsh_call_by_signature(call, rows, G_N_ELEMENTS(rows));
}
