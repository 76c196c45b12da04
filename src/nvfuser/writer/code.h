/* The small pieces of Python and C++ that every line is made of. */
#pragma once

#include "nvfuser/writer/writer.h"

/* These texts live in the writer's arena. */
/* A line of the body, from the format for Python or the one for C++. */
void fsh_write_line(FshWriter *writer, const char *python, const char *cpp, ...);
const char *fsh_write_text(FshWriter *writer, const char *python, const char *cpp, ...);
const char *fsh_write_identifier(FshWriter *writer, const char *name);

/* A variable of the export's own, which no tensor or scalar is named as. */
const char *fsh_write_spare(FshWriter *writer, const char *stem);
const char *fsh_write_tensor(FshWriter *writer, const FshTensor *tensor);
const char *fsh_write_list(FshWriter *writer, FshTextList items);
const char *fsh_write_integer(FshWriter *writer, int64_t value);
const char *fsh_write_integers(FshWriter *writer, const int64_t *values, int count);
const char *fsh_write_flag(FshWriter *writer, bool value);
const char *fsh_write_dtype(FshWriter *writer, FshDType dtype);
const char *fsh_write_number(FshWriter *writer, FshValue value);
const char *fsh_write_scalar(FshWriter *writer, const FshScalar *scalar, bool is_typed);
void fsh_write_definition(FshWriter *writer, FshTextList names, const char *expression);
