/* What the worker is asked: a program, and the layout of each of its inputs. */
#pragma once

#include <jansson.h>

#include "nvfuser/writer/program.h"

json_t *fsh_worker_request(FshArena *arena, const FshWorkerProgram *program, bool is_automatic);
