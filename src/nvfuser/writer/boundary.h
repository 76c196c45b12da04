/* Inputs, outputs, and the file around the fusion: its imports, its arguments and its run. */
#pragma once

#include "nvfuser/writer/writer.h"

void fsh_write_input(FshWriter *writer, FshOperand input);
/* Declares what an earlier kernel has computed as an input. Python only. */
void fsh_write_intermediate(FshWriter *writer, const FshTensor *tensor);
void fsh_write_output(FshWriter *writer, const FshTensor *output);

/* The whole file around the body. */
const char *fsh_write_file_text(FshWriter *writer);
