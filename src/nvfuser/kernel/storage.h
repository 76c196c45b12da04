/* Makes the variables and buffers of one of nvFuser's kernels, and lays out its shared memory. */
#pragma once

#include "nvfuser/kernel/translator.h"

FshVariable *fsh_nv_variable(FshNvTranslator *reader, const char *name, FshDType dtype);
/* These two append their declaration. */
FshNvOperand fsh_nv_scalar_local(FshNvTranslator *reader, const char *name, FshDType dtype);
FshNvOperand fsh_nv_array(FshNvTranslator *reader, const char *name, FshNvType type);
FshBuffer *fsh_nv_work_buffer(FshNvTranslator *reader, const char *name, FshDType dtype,
                              int64_t size, bool is_zeroed);
/* What `auto& name = operand` declares: another buffer in the same memory. */
FshNvOperand fsh_nv_alias(FshNvTranslator *reader, const char *name, FshNvOperand operand);

/* Of its elements, as the text has it. */
FshDType fsh_nv_element_dtype(const FshNvTranslator *reader, const FshBuffer *buffer);

/* The two halves of a cast to another `type` of pointer, which only shared memory allows. */
FshNvOperand fsh_nv_bytes_at(FshNvTranslator *reader, FshAccess access, FshNvType type);
FshNvOperand fsh_nv_elements_at(FshNvTranslator *reader, FshNvOperand bytes, FshDType dtype);
/* If such a cast has just made the buffer of `pointer`, this is its name. */
void fsh_nv_name_shared(FshNvTranslator *reader, const char *name, FshNvOperand pointer);
/* Once the whole kernel is read. */
void fsh_nv_measure_shared(FshNvTranslator *reader);
