/* In the child: loads the driver, keeps its context, module and memory, and launches kernels. */
#pragma once

#include "cuda/child.h"

bool fsh_child_identify_device(FshChild *child);
bool fsh_child_open_device(FshChild *child);
bool fsh_child_load(FshChild *child);
bool fsh_child_allocate_on_device(FshChild *child);
bool fsh_child_free_on_device(FshChild *child);
bool fsh_child_upload(FshChild *child);
bool fsh_child_download(FshChild *child);
void fsh_child_close_device(FshChild *child);

bool fsh_child_prepare(FshChild *child);
bool fsh_child_execute(FshChild *child);
